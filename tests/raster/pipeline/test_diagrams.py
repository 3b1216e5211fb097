"""The shadings that show structure."""

import numpy as np
import pytest

import raster
from raster.scene.primitives import cube
from tests.raster.pipeline import optics
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square


def drawn(*meshes, camera=FRONT, size=40, **options):
    return raster.render(scene_of(*meshes), camera, size=size, **options).color[..., :3].astype(int)


@pytest.mark.parametrize(
    ("shading", "material", "value"),
    [
        ("metallic", {"metallic": 0.5, "metallic_roughness_map": [[(0.1, 0.4, 0.8)]]}, 0.4),
        ("roughness", {"roughness": 0.5, "metallic_roughness_map": [[(0.1, 0.4, 0.8)]]}, 0.2),
        ("roughness", {"glossiness": 0.7}, 0.3),
        ("roughness", {"glossiness": 1, "specular_glossiness_map": [[(1, 1, 1, 0.4)]]}, 0.6),
        ("occlusion", {"occlusion_map": [[(0.2, 1, 1)]], "occlusion_strength": 0.5}, 0.6),
        ("occlusion", {}, 1),
        ("metallic", {}, 0),
    ],
)
def test_a_single_channel_is_shown_as_its_byte(shading, material, value):
    assert np.abs(drawn(square(**material), shading=shading, exposure=2) - 255 * value).max() <= 1


def test_the_uv_checker_has_ten_checks_a_side_and_tells_u_from_v():
    checks = drawn(square(), size=100, shading="uv")[5::10, 5::10]
    is_light = checks[..., 2] > checks[..., 2].mean()
    assert (is_light == (np.indices((10, 10)).sum(axis=0) % 2 == is_light[0, 1])).all()
    assert np.diff(checks[0, ::2, 0]).min() > 0 > np.diff(checks[::2, 0, 1]).max()


def test_normals_are_shown_and_given_as_they_are():
    frame = raster.render(scene_of(optics.ball()), FRONT, size=32, shading="normals", samples=1)
    normals, inside = optics.ball_normals(32)
    assert np.abs(frame.color[inside, :3] - (normals[inside] + 1) * 127.5).max() <= 2
    assert np.abs(frame.normals - normals)[inside].max() < 0.01


def test_depth_is_shown_evenly_from_white_to_dark():
    steps = [square(z, 0.3, (x, 0)) for x, z in ((-0.6, 1), (0, 0), (0.6, -1))]
    assert drawn(*steps, shading="depth")[20, [8, 20, 32], 0] == pytest.approx([255, 152.5, 50], abs=3)


def test_a_bare_cloud_fades_with_depth():
    near, far = drawn(raster.Mesh([(-0.5, 0, 1), (0.5, 0, -1)]), point_size=8)[20, [10, 30], 0]
    assert near > far + 80


@pytest.mark.parametrize("options", [{}, {"samples": 16}, {"refine": 20}])
def test_ids_are_never_blended(options):
    meshes = [square(0, 0.6), square(0.5, 0.37, (0.31, 0.2), color=(1, 1, 1, 0.3)), optics.ball(8)]
    camera = raster.Camera.perspective((1, 2, 9), (0, 0, 0), fov=16)
    scene = scene_of(*(mesh.with_vertices(mesh.vertices + 1.1 * optics.Z * (at < 2)) for at, mesh in enumerate(meshes)))
    frame = raster.render(scene, camera, size=64, shading="ids", **options)
    pairs = np.unique(np.dstack([frame.ids, frame.color]).reshape(-1, 5), axis=0)
    assert len(pairs) == len(np.unique(pairs[:, 1:], axis=0)) == 4


@pytest.mark.parametrize("color", ["white", "black", "yellow"])
@pytest.mark.parametrize(("background", "sign"), [("white", -1), ("black", 1)])
def test_a_wireframe_stands_out_from_faces_that_are_like_the_background(color, background, sign):
    halves = square(0, 0.5, (-0.5, 0), color=color), square(0, 0.5, (0.5, 0), color=color)
    row = drawn(*halves, size=41, shading="wireframe", background=background)[20, :, 1]
    assert abs(row[10] - (255 if background == "white" else 0)) < 60
    assert sign * (row[20] - row[10]) > 60


@pytest.mark.parametrize(("color", "sign"), [("gray", -1), ("navy", 1)])
def test_edges_are_darker_on_every_face_or_lighter_on_every_face(color, sign):
    box, camera = cube().with_material(raster.Material(color=color)), raster.Camera.perspective((2, -2, 3), (0, 0, 0))
    change = drawn(box, camera=camera, size=96, edges=True).sum(axis=2) - drawn(box, camera=camera, size=96).sum(axis=2)
    assert (sign * change).max() > 60
    assert (sign * change).min() >= -1


def test_the_uv_checker_has_its_colours():
    assert drawn(square(), size=10, shading="uv")[2, 2] == pytest.approx(np.array([131, 214, 190]) * 0.6, abs=2)


@pytest.mark.parametrize(("background", "light"), [("white", 0.97), ("black", 0.036)])
def test_a_wireframes_faces_are_close_to_the_background(background, light):
    optics.assert_light(drawn(square(), shading="wireframe", background=background)[20, 10], light, 1)


def test_an_x_ray_shows_a_face_faintly_in_its_hue_and_lines_more_strongly():
    optics.assert_light(
        drawn(square(color="red"), shading="xray", background="black")[20, 10], 0.032 * np.array([0.94, 0.04, 0.04]), 1
    )
    line = raster.Mesh([(-1, 0, 0), (1, 0, 0)], [[0, 1]], material=raster.Material("lime"))
    optics.assert_light(drawn(line, shading="xray", background="black", line_width=2)[20, 10], (0, 0.3, 0), 1)


def test_the_print_view_paints_a_sound_wall_pale_grey():
    optics.assert_light(drawn(cube(), shading="print")[20, 20], linear(np.array([199, 201, 204])) * 0.894)
