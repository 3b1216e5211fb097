import tracemalloc

import numpy as np
import pytest
from PIL import Image

import raster
from tests.raster.pipeline.optics import assert_light, light_of
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square
from tests.raster.pipeline.test_tangents import sheet

SIDE = 48
V, U = (np.indices((SIDE, SIDE)) + 0.5) / SIDE
V = 1 - V


def drawn(mesh, size=SIDE, camera=FRONT, **options):
    return raster.render(scene_of(mesh), camera, size=size, shading="unlit", **options)


def noise(height, width):
    return np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)


def wrapped(index, count, wrap):
    if wrap == "mirror":
        return np.minimum(index % (2 * count), (-1 - index) % (2 * count))
    return index % count if wrap == "repeat" else np.clip(index, 0, count - 1)


def sampled(image, u, v, wrap=("repeat", "repeat"), nearest=False):
    """As OpenGL defines it, in linear light."""
    height, width = image.shape[:2]
    x, y, total = u * width - 0.5, (1 - v) * height - 0.5, 0
    x, y = (np.round(x), np.round(y)) if nearest else (x, y)
    for column in (np.floor(x), np.floor(x) + 1):
        for row in (np.floor(y), np.floor(y) + 1):
            texel = image[wrapped(row.astype(int), height, wrap[1]), wrapped(column.astype(int), width, wrap[0])]
            total = total + linear(texel) * ((1 - abs(x - column)) * (1 - abs(y - row)))[..., None]
    return total


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("shape", [(4, 4), (3, 5), (1, 7), (2, 1)])
@pytest.mark.parametrize("wrap", [("repeat", "clamp"), ("clamp", "mirror"), ("mirror", "repeat")])
def test_an_enlarged_texture_is_filtered_and_wrapped_in_linear_light(shape, wrap, nearest):
    image, uv = noise(*shape), np.array([[-1, -1], [2, -1], [2, 2], [-1, 2]])
    frame = drawn(square(texture=raster.Texture(image, wrap, nearest), mesh_options={"uv": uv}), samples=1)
    error = np.abs(light_of(frame) - sampled(image, 3 * U - 1, 3 * V - 1, wrap, nearest))
    assert error.max() < 0.012


@pytest.mark.parametrize("uv_set", [0, 1])
def test_a_transform_moves_the_coordinates_of_its_own_set(uv_set):
    image, transform = noise(4, 4), np.array([[0.8, 0.6, 0.3], [-0.5, 1.2, -0.1]])
    second = {"uv2": [[1, 0], [1, 1], [0, 1], [0, 0]]}
    frame = drawn(square(texture=raster.Texture(image, transform=transform, uv_set=uv_set), mesh_options=second))
    u, v = (1 - V, U) if uv_set else (U, V)
    assert np.abs(light_of(frame) - sampled(image, *np.tensordot(transform, [u, v, 1 + 0 * u], 1))).max() < 0.012


@pytest.mark.parametrize("shape", [(256, 256), (243, 101), (7, 999), (2500, 400)])
def test_a_shrunk_texture_of_any_size_keeps_its_light_and_its_place(shape):
    y, x = (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))
    lit = np.random.default_rng(0).random(shape) < 0.3
    image = np.dstack([x > 0.5, y > 0.5, lit]).astype(float)
    light = light_of(drawn(square(texture=raster.Texture(image, "clamp")), 16))
    assert light.mean(axis=(0, 1)) == pytest.approx(image.mean(axis=(0, 1)), abs=0.025)
    assert light[:, :4, 0].max() < 0.1 < 0.9 < light[:, 12:, 0].min()


@pytest.mark.parametrize("mode", ["blend", "mask"])
def test_the_colour_of_clear_texels_does_not_bleed_into_a_shrunk_texture(mode):
    image = np.where(np.indices((256, 256, 1))[1] % 2, (0, 1.0, 0, 0), (1.0, 0, 0, 1))
    color = drawn(square(texture=image, alpha_mode=mode, alpha_cutoff=0.3), background="black").color
    assert color[..., 0].max() > 150
    assert color[..., 1].max() < 15


def test_the_finest_level_of_an_8k_texture_is_made_only_for_a_close_look():
    image = np.zeros((64, 8192, 3), np.uint8)
    image[:, ::2] = 255
    mesh = square(texture=raster.Texture(Image.fromarray(image), nearest=True))
    drawn(square(texture=noise(4, 4)), 16)
    tracemalloc.start()
    far = drawn(mesh, 16).color
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < image.size
    assert_light(far[..., :3], 0.5)
    close = drawn(mesh, 16, raster.Camera.orthographic((0, 0, 5), (0, 0, 0), height=16 / 8192))
    assert close.color[8, :, 0].tolist() == [255, 255, 0, 0] * 4
    assert (drawn(mesh, 16).color == far).all()


def test_materials_that_share_pictures_share_their_memory():
    """Each has the same large picture, with another partner."""
    partners = [raster.Texture(np.full((128, 128, 3), 20 * number, np.uint8)) for number in range(12)]

    def held_by(pairs):
        fresh = [raster.Texture(each.image.copy()) for each in partners]
        meshes = [
            square(
                0,
                1 / 12,
                (a / 6 - 11 / 12, b / 6 - 11 / 12),
                color="black",
                specular=0,
                texture=fresh[a],
                emissive="white",
                emissive_map=fresh[b],
            )
            for a, b in pairs
        ]
        scene = scene_of(*meshes)
        tracemalloc.start()
        color = raster.render(scene, FRONT, size=48).color
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert all(abs(int(color[46 - 4 * b, 4 * a + 2, 0]) - 20 * b) <= 1 for a, b in pairs)
        return held

    every = [(a, b) for a in range(12) for b in range(12)]
    held_by(every)
    assert held_by(every) < 5 * held_by([(a, a) for a in range(12)])


@pytest.mark.parametrize("degrees", [60, 78])
def test_lines_that_run_into_the_distance_stay_sharp_and_those_across_do_not_alias(degrees):
    eye = 5 * np.array([0, -np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    camera = raster.Camera.orthographic(eye, (0, 0, 0), height=2)
    rows, columns = np.indices((256, 256))
    along = light_of(drawn(square(texture=columns // 8 % 2 * 1.0), 128, camera))[60:68, :, 0]
    across = light_of(drawn(square(texture=rows // 2 % 2 * 1.0), 128, camera))[60:68, :, 0]
    assert along.std() > 0.38
    assert across.std() < 0.1


@pytest.mark.parametrize("kind", ["lines", "points"])
def test_lines_and_points_take_textures_and_colours(kind):
    vertices, uv = [(-0.5, 0, 0), (0.5, 0, 0)], [(0.25, 0.5), (0.75, 0.5)]
    material = raster.Material(texture=raster.Texture([[(1.0, 1.0, 0), (0, 1.0, 1.0)]], nearest=True))
    mesh = raster.Mesh(
        vertices, [[0, 1]] if kind == "lines" else None, uv=uv, colors=[(255, 99, 255)] * 2, material=material
    )
    color = drawn(mesh, 40, point_size=8, line_width=6).color
    assert color[20, [11, 28], :3].tolist() == [[255, 99, 0], [0, 99, 255]]


def test_points_take_the_finest_level():
    image = noise(64, 64)
    point = raster.Mesh([(0, 0, 0)], uv=[(40.5 / 64, 1 - 9.5 / 64)], material=raster.Material(texture=image))
    assert_light(drawn(point, point_size=8).color[24, 24, :3], linear(image[9, 40]), 1)


def test_triangles_smaller_than_a_pixel_show_the_same_texture():
    image, fine = noise(4, 4), sheet(96, {"texture": noise(4, 4)}, uv=lambda vertices: (vertices[:, :2] + 1) / 2)
    assert np.abs(light_of(drawn(fine, samples=1)) - sampled(image, U, V)).max() < 0.012
