import numpy as np
import pytest

import raster
from raster.camera.transforms import scale, translate
from raster.scene import solidity as module
from raster.scene.primitives import sphere, torus
from raster.scene.solidity import solidity

CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T.astype(float)
QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
CUBE = CORNERS[np.vstack([QUADS[:, :3], QUADS[:, [0, 2, 3]]])]
INSIDE_OUT = CUBE[:, ::-1]


def soup(*triangles):
    points = np.concatenate(triangles).reshape(-1, 3)
    return raster.Mesh(points, np.arange(len(points)).reshape(-1, 3), quiet=True)


def examined(*parts):
    scene = raster.Scene()
    for part in parts:
        scene.add(*part if isinstance(part, tuple) else [part])
    return solidity(scene.flat())


def figures(found):
    return found.volume, found.open_edges, found.non_manifold_edges, found.shells, found.reversed_faces


@pytest.mark.parametrize(
    ("triangles", "expected"),
    [
        ([CUBE], (1, 0, 0, 1, 0)),
        ([CUBE * 0.01 + 5e6], (1e-6, 0, 0, 1, 0)),
        ([INSIDE_OUT], (1, 0, 0, 1, 12)),
        ([INSIDE_OUT[:1], CUBE[1:]], (1, 0, 0, 1, 1)),
        ([CUBE, CUBE[:1, [0, 0, 1]], CUBE[:1] * np.nan], (1, 0, 0, 1, 0)),
        ([CUBE, CUBE * 2 + 1], (9, 0, 0, 2, 0)),
        ([CUBE * 3, INSIDE_OUT + 1], (26, 0, 0, 2, 0)),
        ([INSIDE_OUT * 3, CUBE + 1], (26, 0, 0, 2, 24)),
        ([CUBE * 3, INSIDE_OUT + 5], (28, 0, 0, 2, 12)),
        ([CUBE[1:]], (None, 3, 0, 1, 0)),
        ([INSIDE_OUT[1:2], CUBE[2:]], (None, 3, 0, 1, 1)),
        ([CUBE, CUBE + np.array([1, 1, 0])], (None, 0, 1, 1, 0)),
        ([CUBE, [[[0, 0, 0], [1, 0, 0], [0, -1, -1]]]], (None, 2, 1, 1, 0)),
    ],
    ids=str.split("cube far inverted one-reversed slivers two hollow hollow-inverted one-inverted hole both edge fin"),
)
def test_one_mesh(triangles, expected):
    found = examined(soup(*triangles))
    assert figures(found) == pytest.approx(expected, abs=1e-12) and found.watertight == (expected[0] is not None)


def test_curved_shapes_close_at_their_seams_and_poles():
    assert figures(examined(ball := sphere(200))) == pytest.approx(
        (4 * np.pi / 3 * ball.bounds.max() ** 3, 0, 0, 1, 0), rel=1e-3
    )
    assert examined(torus()).watertight


def test_lines_and_points_are_not_solid():
    assert figures(found := examined(raster.Mesh(CORNERS))) == (None, 0, 0, 0, 0) and not found.watertight
    assert examined(raster.Mesh(CORNERS, [[0, 1]]), soup(CUBE)).watertight


@pytest.mark.parametrize("batch", [1, 1000])
def test_closed_parts_may_touch_and_open_ones_are_joined(monkeypatch, batch):
    monkeypatch.setattr(module, "_BATCH", batch)
    halves, mirrored = [soup(CUBE[:5]), soup(CUBE[5:])], translate(9, 0, 0) @ scale(-2)
    parts = [soup(CUBE + np.array([1, 0, 0])), *halves, *((half, mirrored) for half in halves)]
    assert figures(examined(*parts)) == pytest.approx((10, 0, 0, 3, 0))
    assert examined(*parts, (halves[0], translate(0, 9, 0))).open_edges == examined(halves[0]).open_edges > 0


def test_the_faults_are_given_where_they_stand():
    holed, finned = soup(CUBE[1:]), soup(CUBE, [[[0, 0, 0], [1, 0, 0], [0, -1, -1]]])
    found = examined((soup(INSIDE_OUT[:1], CUBE[1:]), scale(3)), (holed, translate(0, 0, 5)), (holed, scale(2)))
    assert {*map(tuple, found.open_segments().reshape(-1, 3))} == {
        *map(tuple, [*(CUBE[0] + np.array([0, 0, 5])), *(CUBE[0] * 2)])
    }
    assert found.reversed_triangles().tolist() == (INSIDE_OUT[:1] * 3).tolist()
    assert sorted(examined((finned, translate(0, 7, 0))).non_manifold_segments()[0].tolist()) == [[0, 7, 0], [1, 7, 0]]


def test_hidden_parts_do_not_count():
    scene = raster.Scene()
    scene.add(soup(CUBE))
    scene.add(soup(CUBE[1:] + 3)).visible = False
    assert solidity(scene.flat()).watertight


@pytest.mark.parametrize("seed", range(5))
def test_edges_are_counted_as_a_plain_tally_counts_them(seed):
    faces = np.random.default_rng(seed).integers(0, 25, (150, 3))
    sound = faces[[len(set(face)) == 3 for face in faces]]
    _, uses = np.unique(np.sort(sound[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)), axis=0, return_counts=True)
    found = examined(raster.Mesh(np.random.default_rng(0).random((25, 3)), faces))
    assert (found.open_edges, found.non_manifold_edges) == ((uses == 1).sum(), (uses > 2).sum())
