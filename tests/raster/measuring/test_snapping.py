import pickle

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, translate
from raster.marks.shapes import Text
from raster.marks.sight import page_over
from tests.raster.measuring.solids import prism, scene_of, tube

BLOCK = prism([(0, 0), (4, 0), (4, 3), (0, 3)])
SIZE = (320, 240)


def snap(frame, point, off=(0, 0)):
    return frame.snap(*frame.camera.project(point, frame.size) + off)


def words(frame):
    page, _ = page_over(frame.size)
    frame.sight.draw(page)
    return [shape.words for shape in page.shapes() if isinstance(shape, Text)]


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize(
    ("point", "off", "kind"),
    [((4, 0, 2), (3, 4), "vertex"), ((0, 0, 0), (-5, 4), "vertex"), ((2, 0, 2), (3, -3), "midpoint")],
)
def test_a_pixel_near_a_point_gives_the_very_point(point, off, kind, orthographic):
    scene = scene_of(BLOCK)
    found = snap(raster.render(scene, scene.framed(SIZE, orthographic=orthographic), size=SIZE), point, off)
    assert (found.kind, found.path[-1]) == (kind, "part") and np.allclose(found.position, point, atol=1e-12)


def test_edges_faces_and_the_background():
    frame = raster.render(scene_of(BLOCK), size=SIZE)
    edge, face = snap(frame, (1, 0, 2), (0, 4)), snap(frame, (1, 0, 0.7))
    assert (
        edge.kind == "edge" and np.allclose(edge.position[1:], (0, 2)) and np.allclose(abs(edge.direction), (1, 0, 0))
    )
    assert face.kind == "face" and abs(face.position[1]) < 1e-12 and np.allclose(face.normal, (0, -1, 0))
    assert frame.snap(2, 2) is None
    with pytest.raises(ValueError, match="outside"):
        frame.snap(320, 0)


def test_a_hidden_corner_does_not_catch_and_of_two_in_line_the_nearer_does():
    scene = scene_of(BLOCK)
    assert snap(raster.render(scene, size=SIZE), (0, 3, 0)).position[1] < 3
    for view, y in (("front", 0), ("back", 3)):
        frame = raster.render(scene, scene.framed(SIZE, view, orthographic=True), size=SIZE)
        assert np.allclose(snap(frame, (4, 0, 2), (2, -2)).position, (4, y, 2))


def test_the_empty_middle_of_a_hole_gives_its_centre():
    scene = scene_of(tube())
    frame = raster.render(scene, scene.framed(SIZE, "top", orthographic=True), size=SIZE)
    centre = snap(frame, (0, 0, 6), (4, 3))
    assert frame.ids[120, 160] < 0 and centre.kind == "centre" and np.allclose(centre.position, (0, 0, 6), atol=1e-6)
    assert np.hypot(*snap(frame, (2.9, 0.3, 6)).position[:2]) == pytest.approx(3)


def test_a_cloud_is_caught_between_its_points():
    frame = raster.render(raster.Mesh(np.eye(3)), size=SIZE, point_size=2)
    assert np.array_equal(snap(frame, (0, 0, 1), (5, 0)).position, (0, 0, 1))


def test_a_measurement_stays_on_parts_that_move_deform_hide_and_go():
    scene = scene_of(BLOCK)
    other = scene.add(BLOCK, translate(10, 0, 0))
    scene.marks.append(raster.measure(scene, "distance", (4, 0, 0), (10, 0, 0)))
    assert words(raster.render(scene))[0] == "6"
    other.transform = translate(12, 0, 0)
    assert words(raster.render(scene))[0] == "8"
    other.mesh = BLOCK.with_vertices(BLOCK.vertices * 2 + (1, 0, 0))
    spun = scene.snapshot().moved(scene.root_edge, rotate(40, (0, 0, 1)))
    assert words(raster.render(scene)) == words(raster.render(spun)) == ["9", "X 9   Y 0   Z 0"]
    other.visible = False
    assert words(raster.render(scene)) == []
    scene.remove(other)
    assert words(raster.render(scene)) == []


def test_a_copy_of_a_scene_has_its_measurements():
    scene = scene_of(tube())
    scene.marks.append(raster.measure(scene, "diameter", raster.render(scene).snap(400, 450)))
    assert words(raster.render(pickle.loads(pickle.dumps(scene)))) == ["Ø 10"]


def test_an_exploded_model_is_measured_as_assembled():
    scene = scene_of(BLOCK)
    scene.add(BLOCK, translate(10, 0, 0))
    frame = raster.render(scene, explode=1)
    gap = raster.measure(scene, "distance", snap(frame, (-1, 0, 0)), snap(frame, (15, 0, 0)))
    scene.marks.append(gap)
    assert gap.value == pytest.approx(6) and words(raster.render(scene, explode=1))[0] == "6"


@pytest.mark.parametrize("height", [3, 2.3])
def test_a_section_across_a_bore_has_circles_and_a_wall(height):
    scene = scene_of(tube())
    frame = raster.render(scene, section=f"z={height}")
    centre, cap = snap(frame, (0, 0, height), (2, 2)), snap(frame, (0.5, -4.2, height))
    assert centre.kind == "centre" and np.allclose(centre.position, (0, 0, height), atol=1e-5)
    assert raster.measure(scene, "diameter", snap(frame, (0.3, -3, height))).value == pytest.approx(6, rel=1e-5)
    assert cap.kind == "face" and cap.position[2] == pytest.approx(height)
    assert raster.measure(scene, "thickness", cap).value == pytest.approx(2, rel=1e-5)
    assert (found := snap(frame, (5, 0, 6))) is None or found.position[2] <= height + 1e-6


def test_a_section_along_a_bore_has_corners_and_its_diameter():
    scene = scene_of(tube())
    frame = raster.render(scene, section="-y=0")
    assert raster.measure(scene, "distance", snap(frame, (-3, 0, 6), (2, 2)), snap(frame, (3, 0, 6))).value == 6
    assert raster.measure(scene, "diameter", snap(frame, (3, 0, 2))).value == pytest.approx(6)
