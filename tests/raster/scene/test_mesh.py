import copy
import pickle

import numpy as np
import pytest
from PIL import Image

import raster
from raster.scene.weld import weld
from tests.raster.pipeline.scenes import FRONT, square

VERTICES = [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]
FACES = [[0, 1, 2], [0, 2, 3]]
ROSE = Image.new("RGB", (4, 4), (200, 30, 60))


class Tensor:
    """Like PyTorch's, its `__array__` takes no `copy`."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None):
        return np.array(self.values, dtype)


def color_of(mesh):
    return raster.render(mesh, FRONT, size=(4, 4), shading="unlit").color[1, 2, :3].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda rows: tuple(map(tuple, rows)),
        lambda rows: np.array(rows, np.float16),
        lambda rows: np.array(rows, ">i8"),
        lambda rows: np.array(rows, object),
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        np.asfortranarray,
        Tensor,
    ],
)
def test_a_mesh_takes_any_array_like(form):
    mesh = raster.Mesh(*map(form, (VERTICES, FACES, [[0, 0, 1]] * 4, [[0, 1]] * 4, [[1, 0, 1]] * 4)))
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == (VERTICES, FACES)
    assert color_of(mesh) == [255, 0, 255]


@pytest.mark.parametrize("faces", [[[0, 1, 2, 3], [0, 1, 2]], np.array([[0, 1, 2, 3], [0, 1, 2]], object)])
def test_polygons_of_mixed_lengths_keep_their_colours(faces):
    mesh = raster.Mesh(VERTICES, faces, face_colors=[[255, 0, 0], [0, 255, 0]])
    assert mesh.polygons.tolist() == [0, 0, 1]
    assert mesh.face_colors[:, 0].tolist() == [255, 255, 0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"vertices": np.transpose(VERTICES)}, r"vertices must have shape \(n, 3\), not \(3, 4\)"),
        ({"vertices": [[0, 0, 0], [1, 1]]}, "vertices must have rows of one length"),
        ({"vertices": "a.obj"}, "vertices must be numeric"),
        ({"vertices": np.multiply(VERTICES, 1j)}, "vertices must be numeric"),
        ({"vertices": []}, "there are no vertices"),
        ({"faces": [[1, 2, 4]]}, "vertex 4, but the vertices are numbered 0 to 3"),
        ({"faces": [[0, 1, -1]]}, "vertex -1"),
        ({"faces": [[0, 1, np.nan]]}, "vertex nan"),
        ({"faces": [[0, 1, 2**32 + 2]]}, "vertex 4294967298"),
        ({"faces": [[0, 1, 1.5]]}, "whole numbers"),
        ({"faces": [0, 1, 2]}, "faces must have shape"),
        ({"faces": iter(FACES)}, "faces must be numeric"),
        ({"uv": [[0, 0]]}, r"uv must have shape \(4, 2\)"),
        ({"colors": [[255.0, 0, 0]] * 4}, "floats from 0 to 1"),
        ({"colors": [[np.nan, 0, 0]] * 4}, "floats from 0 to 1"),
        ({"face_colors": [[1, 0, 0]] * 4}, r"face_colors must have shape \(2, 3\)"),
    ],
)
def test_a_bad_mesh_names_the_cause(given, message):
    with pytest.raises(ValueError, match=message):
        raster.Mesh(**{"vertices": VERTICES, "faces": FACES, **given})


def test_what_cannot_be_drawn_is_warned_of():
    with pytest.warns(raster.ModelWarning, match="left out 1 triangle for"):
        assert raster.Mesh([*VERTICES[:3], [np.nan] * 3], FACES).faces.tolist() == FACES[:1]
    with pytest.warns(raster.ModelWarning, match="no uv"):
        raster.Mesh(VERTICES, FACES, material=raster.Material(texture=ROSE))


def test_the_callers_arrays_stay_their_own():
    vertices = np.array(VERTICES, float)
    mesh = raster.Mesh(vertices, FACES)
    vertices[:] = 0
    assert mesh.vertices.tolist() == VERTICES


@pytest.mark.parametrize("made", [lambda mesh: mesh, copy.deepcopy, lambda mesh: pickle.loads(pickle.dumps(mesh))])
def test_a_change_that_would_not_show_is_refused(made):
    mesh = made(square(texture=ROSE))
    assert color_of(mesh) == [200, 30, 60]
    for name in ("vertices", "faces", "colors", "material", "transform"):
        with pytest.raises(AttributeError, match="set its node's mesh"):
            setattr(mesh, name, np.zeros((4, 3)))
    with pytest.raises(AttributeError, match="cannot change"):
        mesh.material.texture.wrap = "clamp"
    for array in (mesh.vertices, mesh.faces, mesh.material.texture.image):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 9


@pytest.mark.parametrize(
    ("texture", "expected"),
    [
        (ROSE, [200, 30, 60]),
        (ROSE.quantize(), [200, 30, 60]),
        (ROSE.convert("CMYK"), [200, 30, 60]),
        (ROSE.convert("LA"), [84] * 3),
        (Image.fromarray(np.full((4, 4), 0x7500, np.uint16)), [0x75] * 3),
        (Image.fromarray(np.full((4, 4), 0.2, np.float32)), [51] * 3),
        (np.asarray(ROSE) / 255, [200, 30, 60]),
        (np.asarray(ROSE)[..., ::-1], [60, 30, 200]),
        ([[[200, 30, 60]]], [200, 30, 60]),
    ],
)
def test_a_texture_is_any_image(texture, expected):
    assert color_of(square(texture=texture)) == expected


@pytest.mark.parametrize("color", ["#ff0033", (1, 0, 0.2), np.float32([1, 0, 0.2, 1]), Tensor([1, 0, 0.2])])
def test_a_colour_is_numbers_or_a_name(color):
    assert color_of(square(color=color)) == [255, 0, 51]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: raster.Material((256, 0, 0)), "from 0 to 1"),
        (lambda: raster.Material(0.5), "3 or 4 numbers"),
        (lambda: raster.Material(emissive=(25.5, 0, 0)), "from 0 to about 1"),
        (lambda: raster.Material(roughness=50), "roughness runs from 0 to 1"),
        (lambda: raster.Material(shininess=np.nan), "shininess must be finite"),
        (lambda: raster.Material(texture="wood.png"), r"PIL.Image.open\('wood.png'\)"),
        (lambda: raster.Material(texture=np.zeros((3, 8, 8))), "must have shape"),
        (lambda: square().with_material("red"), "raster.Material, not str"),
        (lambda: raster.Light((0, 0, 1), color=(256, 255, 255)), "from 0 to about 1"),
        (lambda: raster.Light((0, 0, 1), intensity=-1), "negative"),
        (lambda: raster.Light((0, 0, 0)), "must not be zero"),
        (raster.Light, "either a direction or a position"),
    ],
)
def test_a_bad_material_or_light_names_the_cause(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([3, 0, 1, 2, 3, 0, 2, 3], [[0, 1, 2], [0, 2, 3]]),
        ([[3, 0, 1, 2], [3, 0, 2, 3]], [[0, 1, 2], [0, 2, 3]]),
        ([3, 0, 1, 2, 4, 0, 1, 2, 3], [[0, 1, 2], [0, 1, 2], [0, 2, 3]]),
        ([[4, 0, 1, 2, 3]], [[0, 1, 2], [0, 2, 3]]),
        ([[2, 0, 1], [2, 1, 2]], [[0, 1], [1, 2]]),
        # These only start at that vertex.
        ([[3, 0, 1, 2]], [[3, 0, 1], [3, 1, 2]]),
        ([[2, 0, 1], [2, 3, 0]], [[2, 0, 1], [2, 3, 0]]),
    ],
)
def test_faces_may_be_padded_as_in_vtk(given, expected):
    assert raster.Mesh(VERTICES, np.array(given)).faces.tolist() == expected


def test_rows_that_may_be_padded_or_a_fan_are_named():
    with pytest.warns(raster.ModelWarning, match=r"starts with 3.*faces\[:, 1:\]"):
        mesh = raster.Mesh(np.eye(5, 3), np.array([[3, 0, 1, 2], [3, 1, 2, 4]]))
    assert len(mesh.faces) == 4


def test_a_copy_cannot_be_repainted_behind_the_kernels_back():
    copied = square().with_material(raster.Material("red"))
    with pytest.raises(AttributeError, match="with_colors"):
        copied.colors = np.ones((4, 3))
    with pytest.raises(AttributeError, match="cannot lose"):
        del copied.uv
    faces = np.array(FACES, np.int32)
    adopter = raster.Mesh(VERTICES, faces[:], copy=False)
    assert adopter.bounds.any()
    faces[0] = 10**9
    with pytest.raises(ValueError, match="overwritten"):
        raster.render(adopter)


def test_faces_come_back_with_their_vertices():
    with pytest.warns(raster.ModelWarning, match="1 triangle"):
        holed = raster.Mesh(VERTICES, FACES).with_vertices([*VERTICES[:3], [np.nan] * 3])
    assert (holed.faces.tolist(), holed.with_vertices(VERTICES).faces.tolist()) == (FACES[:1], FACES)


def test_vertices_are_welded_only_within_their_group():
    points = np.array([(0, 0, 1), (1, 0, 0), (0, 0, 1), (1, 0, 0), (0, 0, 1), (1, 0, 0)], np.float32)
    assert weld(points, np.array([0, 3, 6])).tolist() == [0, 1, 0, 3, 4, 3]
