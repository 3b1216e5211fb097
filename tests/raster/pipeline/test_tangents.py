"""A normal map's x runs the way that u grows, and its y the way that v does."""

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale
from tests.raster.pipeline import optics
from tests.raster.pipeline.optics import X, Y, Z, assert_light, unit
from tests.raster.pipeline.scenes import scene_of

TEXEL = np.array([[[190, 90, 230]]], np.uint8)
BUMP = TEXEL[0, 0] / 127.5 - 1
LAYOUTS = {"upright": (X, Y), "turned": (Y, -X), "u mirrored": (-X, Y), "v mirrored": (X, -Y)}
CELLS = pytest.mark.parametrize("cells", [1, 64], ids=["large triangles", "tiny triangles"])


def sheet(cells, material, **rows):
    """Facing +z. Each of `rows` makes an attribute from the vertices."""
    y, x = np.indices((cells + 1, cells + 1)).reshape(2, -1) * 2 / cells - 1
    vertices, corners = (
        np.column_stack([x, y, 0 * x]),
        np.arange(len(x)).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1),
    )
    attributes = {name: make(vertices) for name, make in rows.items()}
    material = raster.Material(**{"metallic": 1, "roughness": 0, "normal_map": TEXEL} | material)
    return raster.Mesh(vertices, corners + np.array([0, 1, cells + 2, cells + 1]), material=material, **attributes)


def along(u, v):
    return lambda vertices: vertices @ np.array([u, v]).T


def assert_normal(scene, expected, compass, view=Z):
    """By what it reflects."""
    camera = raster.Camera.orthographic(5 * view, (0, 0, 0), height=2)
    color = raster.render(scene, camera, size=24, environment=compass, tone_map="none").color[9:15, 9:15, :3]
    assert_light(color, optics.compass(2 * (unit(expected) @ view) * unit(expected) - view), 3)


@CELLS
@pytest.mark.parametrize("side", [1, -1], ids=["front", "back"])
@pytest.mark.parametrize("is_stored", [False, True], ids=["derived", "stored"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_map_lies_along_its_coordinates_under_any_transform(compass, cells, side, is_stored, layout):
    u, v = LAYOUTS[layout]
    stored = {"tangents": lambda vertices: np.tile([*u, np.cross(Z, u) @ v], (len(vertices), 1))} if is_stored else {}
    mesh = sheet(cells, {}, uv=along(u, v), normals=lambda vertices: 0 * vertices + Z, **stored)
    for transform in (np.eye(4), scale(-1, 1, 1), scale(1, 1, -1), rotate(30, (1, 2, 3)) @ scale(1.5)):
        scene = raster.Scene()
        scene.add(mesh, transform)
        # From behind, the whole normal is reversed.
        normal, flat = (transform[:3, :3] @ each for each in (BUMP @ [u, v, Z], Z))
        assert_normal(scene, normal * np.sign(flat[2]) * side, compass, Z * side)


@CELLS
def test_stored_tangents_overrule_the_coordinates(compass, cells):
    mesh = sheet(cells, {}, uv=along(X, Y), tangents=lambda vertices: np.tile([0, 1, 0, -1], (len(vertices), 1)))
    assert_normal(scene_of(mesh), BUMP @ [Y, X, Z], compass)


@CELLS
def test_a_map_on_the_second_coordinates_lies_along_those(compass, cells):
    mesh = sheet(cells, {"normal_map": raster.Texture(TEXEL, uv_set=1)}, uv=along(X, Y), uv2=along(Y, -X))
    assert_normal(scene_of(mesh), BUMP @ [Y, -X, Z], compass)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_map_turns_with_its_transform(compass, layout):
    u, v = LAYOUTS[layout]
    mesh = sheet(1, {"normal_map": raster.Texture(TEXEL, transform=3 * np.array([u, v]))}, uv=along(X, Y))
    assert_normal(scene_of(mesh), BUMP @ [u, v, Z], compass)


def test_a_steep_map_does_not_reflect_what_is_behind_the_surface(compass):
    mesh = sheet(1, {"normal_map": [[(0.93, 0.5, 0.75)]]}, uv=along(X, Y))
    assert_normal(scene_of(mesh), X + Z, compass)


@pytest.mark.parametrize("factor", [0, 0.4, -1])
def test_the_scale_applies_to_x_and_y(compass, factor):
    mesh = sheet(1, {"normal_scale": factor}, uv=along(X, Y))
    assert_normal(scene_of(mesh), BUMP * (factor, factor, 1), compass)


@CELLS
@pytest.mark.parametrize(("size", "repeats"), [(1e-5, 1), (1e5, 1), (1, 1e-5), (1, 1e3)])
def test_the_sizes_of_the_mesh_and_of_the_map_do_not_matter(compass, cells, size, repeats):
    mesh, scene = sheet(cells, {}, uv=along(X * repeats, Y * repeats)), raster.Scene()
    scene.add(mesh.with_vertices(mesh.vertices * size), scale(1 / size))
    assert_normal(scene, BUMP, compass)


@CELLS
def test_coordinates_that_are_all_the_same_leave_a_flat_map_flat(compass, cells):
    mesh = sheet(cells, {"normal_map": [[(0.5, 0.5, 1)]]}, uv=along(0 * X, 0 * Y))
    assert_normal(scene_of(mesh), Z, compass)
