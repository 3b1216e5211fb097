from collections import Counter

import numpy as np
import pytest

from raster.scene import primitives

L_SHAPE = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
SOLIDS = {
    "cube": (primitives.cube, 1),
    "box": (lambda: primitives.cube((1, 2, 3)), 6),
    "bevelled": (lambda: primitives.cube(bevel=0.1), 1 - 12 * 0.8 * 0.1**2 / 2 - 8 * 0.1**3 * 5 / 6),
    "sphere": (primitives.sphere, np.pi / 6),
    "cylinder": (primitives.cylinder, np.pi / 4),
    "tapered": (lambda: primitives.cylinder(top=0.5), np.pi / 12 * 1.75),
    "cone": (primitives.cone, np.pi / 12),
    "pyramid": (lambda: primitives.cone(sides=4), 1 / 6),
    "torus": (primitives.torus, 2 * np.pi**2 * 0.375 * 0.125**2),
    "lathe, top down": (lambda: primitives.lathe([(0, 1), (1, 1), (1, 1), (1, 0), (0, 0)]), np.pi),
    "lobes": (lambda: primitives.cylinder(256, lobes=[(5, 0.2, 30)]), np.pi / 4 * 1.02),
    "prism": (lambda: primitives.prism(L_SHAPE), 3),
    "prism, clockwise and closed": (lambda: primitives.prism([*L_SHAPE, L_SHAPE[0]][::-1]), 3),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_solids_are_closed_and_wound_outward_round_the_right_volume(name):
    make, volume = SOLIDS[name]
    mesh = make()
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(volume, rel=0.01)
    welded = np.unique(mesh.vertices + 0.0, axis=0, return_inverse=True)[1].ravel()[mesh.faces]
    edges = Counter((a, b) for face in welded.tolist() for a, b in zip(face, face[1:] + face[:1], strict=True))
    assert all(count == 1 and edges[b, a] == 1 for (a, b), count in edges.items())


@pytest.mark.parametrize("make", [primitives.cube, primitives.sphere, primitives.cylinder, primitives.cone])
def test_the_four_basic_solids_fill_the_unit_cube(make):
    assert make().bounds == pytest.approx(np.array([[-0.5] * 3, [0.5] * 3]))


def test_normals_are_smooth_on_curves_and_sharp_at_rims():
    sphere, cylinder = primitives.sphere(), primitives.cylinder()
    assert sphere.normals / np.linalg.norm(sphere.normals, axis=1)[:, None] == pytest.approx(
        2 * sphere.vertices, abs=1e-6
    )
    assert set(cylinder.normals[:, 1] / np.linalg.norm(cylinder.normals, axis=1)) == {-1, 0, 1}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: primitives.cube(bevel=0.5), "bevel"),
        (lambda: primitives.sphere(2), "sides"),
        (lambda: primitives.torus(10**9), "sides"),
        (lambda: primitives.torus(thickness=0.6), "thickness"),
        (lambda: primitives.cylinder(top=-1), "negative"),
        (lambda: primitives.lathe([(0, 0), (0, 1)]), "above zero"),
        (lambda: primitives.prism([(0, 0), (1, 1), (2, 2)]), "area"),
    ],
)
def test_impossible_solids_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
