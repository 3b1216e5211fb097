"""Curved surfaces: trimming, and NURBS in FBX and USD."""

import numpy as np
import pytest

from raster.formats.common.budget import Budget, LimitError
from raster.formats.common.patches import trimmed
from tests.raster.formats import usd_writer as u
from tests.raster.formats import writers as w
from tests.raster.formats.fbx_writer import FORMS, KNOTS, RING, TUBE, tube


def signed_area(points):
    x, y = points.T
    return (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2


@pytest.mark.parametrize("seed", range(5))
def test_trimmed_pieces_fill_the_outline_and_each_is_in_one_cell(seed):
    rng = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    star = np.column_stack([np.cos(turn), np.sin(turn)]) * rng.uniform(2, 4, (24, 1))
    lines = [np.arange(-4, 5.0)] * 2
    points, faces = trimmed([star, RING[::-1]], lines, Budget(0))
    pieces = np.split(points[faces.corners], np.cumsum(faces.sides)[:-1])
    assert sum(map(signed_area, pieces)) == pytest.approx(signed_area(star) - 4)
    assert min(map(signed_area, pieces)) > -1e-12
    assert all((np.ceil(piece.max(axis=0)) - np.floor(piece.min(axis=0))).max() <= 1 for piece in pieces)


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(LimitError):
        trimmed([RING], [np.linspace(-1, 1, 2000)] * 2, Budget(0))


def check_tube(scene, outward=1):
    (mesh,) = w.meshes(scene)
    assert np.allclose(np.hypot(*mesh.vertices[:, :2].T), 1) and scene.summary().area == pytest.approx(6 * np.pi, 0.004)
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    assert (outward * (np.cross(b - a, c - a) * a)[:, :2].sum(axis=1) > 0).all()


@pytest.mark.parametrize("flip", [0, 1])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_fbx(opened, form, flip):
    check_tube(opened("a.fbx", bytes(tube(form, flip=flip))), 1 - 2 * flip)


@pytest.mark.parametrize("knots", [KNOTS[0][::-1], KNOTS[0][:4], KNOTS[0] * 0])
def test_a_surface_with_bad_knots_is_left_out(opened, knots):
    (file := tube({}, (knots, KNOTS[1]))).mesh()
    assert opened("a.fbx", bytes(file), warns=["no NURBS surface"]).summary().triangles == 2


def test_usd(opened):
    pytest.importorskip("pxr")
    net = np.concatenate([TUBE, TUBE[:, :1]], axis=1).reshape(-1, 4)
    patch = f"""def NurbsPatch "tube" {{\nint uVertexCount = 9\nint vVertexCount = 2\nint uOrder = 3\nint vOrder = 2
        double[] uKnots = {KNOTS[0].tolist()}\ndouble[] vKnots = {KNOTS[1].tolist()}
        point3f[] points = {list(map(tuple, net[:, :3].tolist()))}\ndouble[] pointWeights = {net[:, 3].tolist()}\n}}"""
    check_tube(opened("a.usda", u.stage(patch)))
    cut = patch.replace("int uOrder", "int[] trimCurve:counts = [1]\nint uOrder")
    assert opened("a.usda", u.stage(cut, u.mesh()), warns=["trimmed"]).summary().triangles == 2
