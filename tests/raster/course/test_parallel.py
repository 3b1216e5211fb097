import numpy as np
import pytest

from raster.camera.transforms import scale, translate
from raster.camera.view3d import rotate_x, rotate_y
from raster.course.parallel import Drawable, Face, GObject, ParallelCamera
from viewer.paths import MODELS

SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])


@pytest.fixture
def camera():
    camera = ParallelCamera(Drawable(101, 81))
    camera.set_window(-2, 3, -1, 3)
    camera.click()
    return camera


def painted(camera):
    return (camera.drawable.pixels != 255).any(axis=2)


def test_click_maps_the_window_onto_the_corner_pixels_with_y_up(camera):
    assert (camera.aX, camera.bX, camera.aY, camera.bY) == (40, 20, 60, -20)
    assert camera.to_display([(-2, 3, 9), (3, -1, -9), (0.126, 0.124, 0)]).tolist() == [[0, 0], [100, 80], [43, 58]]


def test_a_new_window_waits_for_the_next_click(camera):
    camera.set_window(0, 1, 0, 1)
    assert camera.bX == 20
    camera.click()
    assert camera.bX == 100
    with pytest.raises(ValueError, match="xmin < xmax"):
        camera.set_window(1, 1, 0, 1)


def test_a_face_covers_exactly_its_rounded_corners_in_its_colour_until_cleared(camera):
    face = Face(SQUARE * 1.01)
    face.set_color(1, 0.2, 0)
    camera.display_face(face)
    expected = np.full((81, 101, 3), 255)
    expected[40:61, 40:61] = 255, 51, 0
    assert (camera.drawable.pixels == expected).all()
    camera.drawable.clear()
    assert not painted(camera).any()


@pytest.mark.parametrize("seed", range(10))
def test_every_vertex_lands_on_its_pixel(camera, seed):
    corners = np.random.default_rng(seed).uniform(-1, 3, (3, 3))
    camera.eliminate_back_faces = False
    camera.display_face(Face(corners))
    columns = np.round(camera.aX + camera.bX * corners[:, 0]).astype(int)
    rows = np.round(camera.aY + camera.bY * corners[:, 1]).astype(int)
    mask = painted(camera)
    assert mask[rows, columns].all()
    assert mask[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].sum() == mask.sum()


def test_an_edge_on_face_is_one_pixel_thick_and_far_corners_are_clipped():
    drawable = Drawable(9, 9)
    drawable.draw_polygon([(1, 1), (7, 7), (4, 4)], (0, 0, 0))
    drawable.draw_polygon([(-1e9, 8), (1e9, 8), (0, 1e9)], (0, 0, 0))
    drawable.draw_polygon([(20, -5), (30, -5), (20, -9)], (0, 0, 0))
    expected = [[at, at] for at in range(1, 8)] + [[8, column] for column in range(9)]
    assert np.argwhere(drawable.pixels[..., 0] == 0).tolist() == expected


def test_later_faces_paint_over_earlier_ones_whatever_their_depth(camera):
    camera.display_face(Face(np.add(SQUARE, (0, 0, 5)), (1, 0, 0)))
    camera.display_face(Face(SQUARE, (0, 0, 1)))
    assert (camera.drawable.pixels[40:61, 40:61] == (0, 0, 255)).all()


def test_a_concave_face_keeps_its_notch(camera):
    camera.display_face(Face([(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)]))
    assert painted(camera).sum() == 41 * 41 - 20 * 20


def test_back_faces_go_by_the_plane_equation():
    cube = GObject.load(MODELS / "cube.dat")
    planes = [(0, 0, 1, 1), (1, 0, 0, 2), (0, 0, -1, 0), (-1, 0, 0, -1), (0, -1, 0, 0), (0, 1, 0, 1)]
    assert [face.plane for face in cube.faces] == planes
    # The fourth is edge on, and shows because c = 0 and d < 0.
    assert [face.faces_viewer for face in cube.faces] == [True, False, False, True, False, False]
    for _ in range(12):
        cube.transform(rotate_y(30))
    assert [face.faces_viewer for face in cube.faces] == [True, False, False, True, False, False]


def test_a_back_face_is_not_drawn_and_a_shown_edge_on_face_is_a_line(camera):
    cube = GObject.load(MODELS / "cube.dat")
    camera.display_face(cube.faces[2])
    assert not painted(camera).any()
    camera.display_face(cube.faces[3])
    assert np.argwhere(painted(camera)).tolist() == [[row, 60] for row in range(40, 61)]


@pytest.mark.parametrize(
    "matrix", [rotate_x(40) @ rotate_y(30), translate(3, 1, -2) @ scale(1, 3, 0.5), scale(-1, 1, 1)]
)
def test_planes_stay_valid_and_outward_under_transforms(matrix):
    pyramid = GObject.load(MODELS / "pyramid.dat")
    pyramid.transform(matrix)
    inside = np.concatenate([face.vertices for face in pyramid.faces]).mean(axis=0)
    for face in pyramid.faces:
        *normal, d = face.plane
        assert face.vertices @ normal == pytest.approx(d)
        assert inside @ normal < d
