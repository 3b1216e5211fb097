import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, transform_points, translate
from tests.raster.measuring.solids import arc, prism, revolved, scene_of, tube

PLACES = {
    "as it is": np.eye(4),
    "turned and far": translate(4000, -700, 90) @ rotate(50, (1, 2, 3)),
    "mirrored and tiny": scale(-1e-4, 1e-4, 1e-4),
}
SLOT = prism([*arc((10, 0), 2, -90, 90, 9), *arc((0, 0), 2, 90, 270, 9)])
WEDGE = prism([(0, 0), (4, 0), (0, 3)])


@pytest.mark.parametrize("sides", [8, 13, 32, 500])
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_a_tube_has_its_designed_sizes_whatever_its_facets(sides, place):
    scene, size = scene_of(tube(sides=sides), place), np.linalg.norm(place[0, :3])
    between = np.array([np.cos(np.pi / sides), np.sin(np.pi / sides), 0]) * np.cos(np.pi / sides)

    def measured(kind, point):
        return raster.measure(scene, kind, transform_points(place, point))

    bore, outside = measured("diameter", 3 * between + (0, 0, 2)), measured("diameter", 5 * between + (0, 0, 2))
    assert (bore.value, outside.value, bore.length) == pytest.approx((6 * size, 10 * size, 6 * size), rel=1e-5)
    assert (bore.is_hole, outside.is_hole, bore.degrees) == (True, False, 360)
    assert measured("diameter", (5, 0, 6)).centre == pytest.approx(transform_points(place, (0, 0, 6)), abs=1e-5 * size)
    assert measured("thickness", 5 * between + (0, 0, 2)).value == pytest.approx(2 * size, rel=1e-5)
    assert measured("thickness", 4 * between + (0, 0, 6)).value == pytest.approx(6 * size, rel=1e-5)


@pytest.mark.parametrize("step", range(9))
@pytest.mark.parametrize("z", [1, 2], ids=["face", "edge"])
def test_an_arc_is_told_from_the_flats_that_it_is_tangent_to(step, z):
    ends = np.array(arc((10, 0), 2, -90, 90, 9))[step : step + 2]
    end = raster.measure(scene_of(SLOT), "diameter", (*ends.mean(axis=0), z))
    assert (end.value, end.degrees, *end.centre) == pytest.approx((4, 180, 10, 0, z), abs=1e-3)


@pytest.mark.parametrize(
    ("mesh", "point"),
    [
        (SLOT, (5, 2, 1)),
        (SLOT, (4, 2, 2)),
        (tube(sides=6), (5, 0, 6)),
        (prism(np.multiply(arc((0, 0), 1, 0, 354, 59), (5, 3))), (3.5, 2.14, 2)),
        (revolved([(1, 0), (5, 0), (2, 6), (1, 6)]), (3.5, 0.2, 3)),
        (revolved(arc((5, 0), 2, 0, 345, 23), 40), (6.9, 0.3, 0.3)),
    ],
    ids=["flat", "straight edge", "hexagon", "ellipse", "cone", "torus"],
)
def test_what_is_not_round_has_no_diameter(mesh, point):
    with pytest.raises(ValueError, match="no circular edge or cylindrical face"):
        raster.measure(scene_of(mesh), "diameter", point)


def test_a_circle_that_its_file_rounded_is_still_one():
    rounded = raster.Mesh(tube().vertices.round(2), tube().faces)
    assert raster.measure(scene_of(rounded), "diameter", (5, 0, 6)).value == pytest.approx(10, abs=0.005)


def test_a_stretched_circle_is_none():
    with pytest.raises(ValueError, match="no circular"):
        raster.measure(scene_of(tube(), scale(2, 1, 1)), "diameter", (7.07, 3.53, 6))


def test_a_part_lists_its_cylinders_largest_first():
    scene = scene_of(revolved([(1, 0), (5, 0), (5, 6), (4, 7), (2, 7), (2, 5), (1, 5)]))
    found = [(each.value, each.length, each.is_hole) for each in raster.diameters(scene, "PAR")]
    assert np.allclose(found, [(10, 6, False), (2, 5, True), (4, 2, True)])
    assert raster.measure(scene, "diameter", "part").value == pytest.approx(10)


def test_a_distance_has_its_parts_and_the_gap_between_parallels():
    scene = scene_of(WEDGE)
    corners = raster.measure(scene, "distance", (4.003, 0, 0), (0, 2.998, 2.001))
    assert (corners.value, *corners.parts) == pytest.approx((np.sqrt(29), -4, 3, 2)) and corners.gap is None
    assert raster.measure(scene, "distance", (1, 1, 0), (2, 0.5, 2)).gap == pytest.approx(2)
    assert raster.measure(scene, "distance", (4, 0, 0.3), (0, 3, 1.4)).gap == pytest.approx(5)


@pytest.mark.parametrize(
    "places",
    [
        [(0, 0, 0), (4, 0, 0), (0, 3, 0)],
        [(1, 0, 0.5), (3, 0.75, 1.2)],
        [(1, 0, 2), (3, 0.75, 2)],
        [(1, 0, 0), (3, 0.75, 2)],
        [(3, 0.75, 1.2), (1, 0, 2)],
    ],
    ids=["points", "faces", "edges", "skew edges", "a face and an edge"],
)
def test_angles(places):
    assert raster.measure(scene_of(WEDGE), "angle", *places).value == pytest.approx(np.degrees(np.arctan2(3, 4)))


def test_an_obtuse_corner_reads_as_obtuse():
    scene = scene_of(prism([(0, 0), (4, 0), (7, 3), (0, 3)]))
    assert str(raster.measure(scene, "angle", (1, 0, 0.5), (5, 1, 1.2))) == "135°"


def test_a_wall_is_measured_through_a_solid_that_is_inside_out_or_in_pieces():
    mesh, scene = tube(), raster.Scene()
    is_outer = (np.hypot(*mesh.vertices.T[:2]) > 4)[mesh.faces].all(axis=1)
    for faces in (mesh.faces[is_outer], mesh.faces[~is_outer]):
        scene.add(raster.Mesh(mesh.vertices, faces))
    for each in (scene, scene_of(raster.Mesh(mesh.vertices, mesh.faces[:, ::-1]))):
        assert raster.measure(each, "thickness", (4.97, 0.3, 3)).value == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize(
    ("kind", "places", "message"),
    [
        ("radius", [(0, 0, 0)], "one of distance"),
        ("distance", [(0, 0, 0)], "takes 2 places"),
        ("distance", [(0, 0, 0), None], "nothing to snap to"),
        ("distance", [(0, 0, 0), (0, np.nan, 0)], "a place"),
        ("diameter", ["prat"], "did you mean 'part'"),
        ("diameter", ["part"], "no cylindrical face"),
        ("angle", [(1, 1, 0), (1, 1, 2)], "parallel"),
        ("angle", [(0, 0, 0), (1, 1, 2)], "three points"),
    ],
)
def test_what_cannot_be_measured_says_why(kind, places, message):
    with pytest.raises(ValueError, match=message):
        raster.measure(scene_of(WEDGE), kind, *places)


def test_points_lines_and_single_sheets():
    corners = np.array([(0, 0, 0), (3, 0, 0), (3, 4, 0)])
    for faces in (None, [(0, 1), (1, 2)], [(0, 1, 2)]):
        scene = scene_of(raster.Mesh(corners, faces))
        assert raster.measure(scene, "distance", (-1, 0, 0), (3, 4.2, 1)).value == pytest.approx(5)
        with pytest.raises(ValueError, match=r"no thickness|no other side"):
            raster.measure(scene, "thickness", (2, 1, 0))
    with pytest.raises(ValueError, match="nothing visible"):
        raster.measure(raster.Scene(), "thickness", (0, 0, 0))
