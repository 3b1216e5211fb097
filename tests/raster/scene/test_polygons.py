import numpy as np
import pytest

from raster.scene.polygons import triangulate


def areas(vertices, triangles):
    a, b, c = vertices[triangles.T]
    return np.cross(b - a, c - a) / 2


def test_any_simple_polygon_is_covered_once_and_keeps_its_winding():
    rng = np.random.default_rng(1)
    counts, rings, expected = rng.integers(4, 20, 300), [], []
    for count in counts:
        angles = 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.9, count)) / count
        star = rng.uniform(0.1, 1, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        ring = star @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
        expected.append(np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0) / 2)
        rings.append(ring + 5e6)
    vertices = np.concatenate(rings)
    triangles, polygons = triangulate(vertices, np.arange(len(vertices)), counts)
    for index, whole in enumerate(expected):
        shares = areas(vertices, triangles[polygons == index]) @ whole / (whole @ whole)
        assert shares.min() > -1e-6 and shares.sum() == pytest.approx(1)


def test_a_concave_polygon_need_not_be_planar():
    vertices = np.array([[2, 1, 0.1], [1, 1, 0], [1, 2, -0.1], [0, 2, 0], [0, 0, 0.1], [2, 0, 0]])
    triangles, _ = triangulate(vertices, np.arange(6), np.array([6]))
    assert np.abs(areas(vertices, triangles)[:, 2]).sum() == pytest.approx(3)


def test_a_polygon_with_no_area_does_no_harm():
    vertices = np.array([[0, 0, 0], [2, 0, 0], [1, 0, 0], [3, 0, 0], [0, 0, 0]], float)
    triangles, polygons = triangulate(vertices, np.arange(5), np.array([5]))
    assert not areas(vertices, triangles).any() and not polygons.any()
