import math

import numpy as np
import pytest

from raster.camera.transforms import scale, translate
from raster.course.gz import MODEL_MATRICES, GzError, GzRender
from raster.course.gz_camera import GzCamera
from raster.course.gz_shading import flat_color, normalized
from raster.scene.primitives import torus

LIGHTS = [
    ((-0.7071, 0.7071, 0), (0.5, 0.5, 0.9)),
    ((0, -0.7071, -0.7071), (0.9, 0.2, 0.3)),
    ((0.7071, 0, -0.7071), (0.2, 0.7, 0.3)),
]
TRIANGLE = np.array([(10, 10, 5), (30, 10, 5), (10, 30, 5)])


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def lit(normals):
    """The shading equation as the course states it, case by case."""
    eye, color = np.array([0, 0, -1]), np.full(normals.shape, 0.1 * 0.3)
    for direction, tint in LIGHTS:
        same_side = (normals @ direction) * (normals @ eye) > 0
        turned = normals * np.sign(normals @ eye)[:, None]
        cosine = turned @ direction
        reflected = 2 * cosine[:, None] * turned - direction
        color += np.outer(same_side * (0.7 * cosine + 0.3 * np.clip(reflected @ eye, 0, 1) ** 32), tint)
    return np.clip(color, 0, 1)


def reference(positions, normals, camera, size, shading):
    """A student's renderer: one triangle at a time, in float64, sharing no code with ours."""
    (width, height), t = size, math.tan(math.radians(camera.fov) / 2)
    z = unit(np.subtract(camera.lookat, camera.position))
    y = unit(camera.worldup - (camera.worldup @ z) * z)
    axes = np.array([np.cross(y, z), y, z])
    first, second, third = map(np.array, MODEL_MATRICES)
    model = first @ second @ third
    image, depth = np.full((height, width, 3), (128, 112, 96)), np.full((height, width), np.inf)
    rows, columns = np.mgrid[:height, :width]
    for corners, given in zip(positions, normals, strict=True):
        seen = (corners @ model[:3, :3].T + model[:3, 3] - camera.position) @ axes.T
        if (seen[:, 2] < 0).any():
            continue
        w = t * seen[:, 2] + 1
        xs, ys, zs = (seen[:, 0] / w + 1) * width / 2, (1 - seen[:, 1] / w) * height / 2, t * seen[:, 2] / w
        area = [
            (xs[b] - columns) * (ys[c] - rows) - (xs[c] - columns) * (ys[b] - rows) for b, c in ((1, 2), (2, 0), (0, 1))
        ]
        weights = np.stack(area, axis=-1) / sum(area)[..., None]
        wins = (weights >= 0).all(axis=-1) & (weights @ zs < depth)
        depth[wins], turned = weights[wins] @ zs, unit(given @ (axes @ second[:3, :3] @ third[:3, :3]).T)
        if shading == "flat":
            color = min(abs(given[0] @ (0.707, 0.5, 0.5)), 1) * np.array([0.95, 0.65, 0.88])
        else:
            color = weights[wins] @ lit(turned) if shading == "gouraud" else lit(unit(weights[wins] @ turned))
        image[wins] = (color * 4095).astype(int) >> 4
    return image


def linked_rings():
    ring = torus(sides=12, thickness=0.3)
    positions, normals = 4 * ring.vertices[ring.faces], normalized(ring.normals.astype(float))[ring.faces]
    swap = [0, 2, 1]
    return np.vstack([positions, positions[..., swap] + (1.1, 0.5, 0.1)]), np.vstack([normals, normals[..., swap]])


@pytest.fixture
def render():
    render = GzRender(40, 40)
    render.begin_render(screen_space=True)
    return render


@pytest.mark.parametrize("seed", range(12))
def test_other_cameras_match_an_independent_renderer(seed):
    random = np.random.default_rng(seed)
    # The nearest cameras are among the triangles, so that some are skipped.
    position = unit(random.normal(size=3)) * (3, 9, 20, 400)[seed % 4]
    fov = (80, 53.7, 30, 2)[seed % 4]
    camera = GzCamera(tuple(position), (1, -2, 3), tuple(random.normal(size=3)), fov)
    size, shading = ((96, 96), (101, 67))[seed % 2], ("flat", "gouraud", "phong")[seed % 3]
    positions, normals = linked_rings()
    render = GzRender(*size)
    render.put_camera(camera)
    render.begin_render()
    for matrix in MODEL_MATRICES:
        render.push_matrix(matrix)
    render.put_attribute(shading=shading)
    render.put_triangles(positions, normals, flat_color(normals[:, 0]))
    expected = reference(positions, normals, camera, size, shading)
    assert (expected != (128, 112, 96)).any(axis=2).mean() > 0.01
    assert (np.abs(render.flush() - expected) <= 2).all(axis=2).mean() >= 0.999


def test_the_stack_starts_with_the_three_matrices_and_multiplies_on_the_right():
    render = GzRender(256, 128)
    render.put_camera(GzCamera((0, 0, -5), (0, 0, 0), fov=90))
    render.begin_render()
    to_screen, projected, world = render.stack
    assert to_screen.tolist() == [[128, 0, 0, 128], [0, -64, 0, 64], [0, 0, 2**31 - 1, 0], [0, 0, 0, 1]]
    assert projected == pytest.approx(to_screen @ [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 1]])
    assert world == pytest.approx(projected @ translate(0, 0, 5))
    render.push_matrix(scale(2))
    render.push_matrix(translate(1, 0, 0))
    assert render.top == pytest.approx(world @ scale(2) @ translate(1, 0, 0))
    render.pop_matrix()
    assert render.top == pytest.approx(world @ scale(2))


def test_the_stack_holds_a_hundred_and_no_fewer_than_none():
    render = GzRender()
    render.begin_render()
    for _ in range(97):
        render.push_matrix(np.eye(4))
    with pytest.raises(GzError, match="overflow"):
        render.push_matrix(np.eye(4))
    for _ in range(100):
        render.pop_matrix()
    with pytest.raises(GzError, match="underflow"):
        render.pop_matrix()
    with pytest.raises(GzError, match="empty"):
        render.put_triangle(TRIANGLE)


def test_a_vertex_behind_the_view_plane_skips_its_triangle_though_the_eye_could_see_it():
    render = GzRender(40, 40)
    render.put_camera(GzCamera((0, 0, 0), (0, 0, 1)))
    render.begin_render()
    for z in (-0.01, -50, 0.0):
        render.put_triangle([(-1, -1, 2), (1, -1, 2), (0, 1, z)])
    assert render.skipped == 2
    assert set(render.triangles.ravel()) == {-1, 2}


def test_samples_are_at_whole_numbers_and_bytes_are_the_top_eight_of_twelve_bits(render):
    render.put_attribute(color=(1, 0.999, 0.0039))
    render.put_triangle([(4.9, 6.9, 0), (5.3, 6.9, 0), (4.9, 7.3, 0)])
    pixels = render.flush()
    assert np.argwhere((pixels != (128, 112, 96)).any(axis=2)).tolist() == [[7, 5]]
    assert pixels[7, 5].tolist() == [255, 255, 0]


def test_the_smaller_z_wins_and_of_equals_the_first(render):
    for z, color in ((9, (1, 0, 0)), (7, (0, 1, 0)), (7, (0, 0, 1)), (8, (1, 1, 1))):
        render.put_attribute(color=color)
        render.put_triangle(TRIANGLE * (1, 1, z))
    assert render.flush()[15, 15].tolist() == [0, 255, 0]


def test_attributes_and_matrices_hold_for_the_triangles_put_under_them(render):
    toward_eye = [(0, 0, -1)] * 3
    render.put_attribute(shading="phong", lights=[((0, 0, -1), (1, 0.5, 0))], ka=0, kd=0.5, ks=0, background=(0, 0, 9))
    render.put_triangle(TRIANGLE / 2, toward_eye)
    render.push_matrix(translate(20, 0, 0) @ scale(0.5, 0.5, 7))
    render.put_attribute(shading="gouraud", kd=(1, 1, 1))
    render.put_triangle(TRIANGLE, toward_eye)
    render.push_matrix(translate(0, 40, 0))
    render.put_attribute(shading="flat", color=(0, 0.25, 0))
    render.put_triangle(TRIANGLE)
    pixels = render.flush()
    assert pixels[[7, 7, 27, 0], [7, 27, 27, 0]].tolist() == [[127, 63, 0], [255, 127, 0], [0, 63, 0], [0, 0, 9]]
    assert [render.inspect(x, y).instance for x, y in ((7, 7), (27, 7), (27, 27))] == [0, 1, 2]
    render.begin_render()
    assert (render.flush() == (0, 0, 9)).all()


def test_inspect_gives_the_numbers_of_a_pixel(render):
    render.put_triangle(TRIANGLE + 100)
    render.put_triangle([(10, 10, 1e9), (30, 10, 2e9), (10, 30, 1.5e9)], np.eye(3))
    pixel = render.inspect(15, 20)
    assert pixel.triangle == 1
    assert pixel.screen[:, :2].tolist() == TRIANGLE[:, :2].tolist()
    assert pixel.barycentrics == pytest.approx((0.25, 0.25, 0.5))
    assert pixel.depth == pytest.approx(1.5e9)
    assert pixel.normal == pytest.approx(unit(np.array([1, 1, 2])))
    assert render.inspect(0, 0) is None
    with pytest.raises(ValueError, match="outside"):
        render.inspect(40, 0)


def test_flush_writes_a_binary_ppm(render, tmp_path):
    render.put_triangle(TRIANGLE)
    pixels = render.flush(tmp_path / "a.ppm")
    assert (tmp_path / "a.ppm").read_bytes().split(maxsplit=4) == [b"P6", b"40", b"40", b"255", pixels.tobytes()]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda render: GzRender().put_triangle(TRIANGLE), "begin_render"),
        (lambda render: render.put_attribute(colour=(1, 1, 1)), "did you mean 'color'"),
        (lambda render: render.put_attribute(shading="toon"), "flat, gouraud, phong"),
        (lambda render: render.put_attribute(background=(0.5, 0.5, 0.5)), "whole numbers"),
        (lambda render: render.put_triangle(TRIANGLE * np.nan), "finite"),
        (lambda render: (render.put_attribute(shading="phong"), render.put_triangle(TRIANGLE)), "normal"),
        (lambda render: GzCamera(position=(0, 5, 0)), "along its worldup"),
        (lambda render: GzCamera(position=(0, 0, 0)), "position to lookat"),
        (lambda render: GzCamera(fov=180), "field of view"),
    ],
)
def test_misuse_is_named(render, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(render)
