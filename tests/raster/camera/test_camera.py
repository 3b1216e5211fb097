import pickle

import numpy as np
import pytest

from raster import Camera
from raster.camera.framing import FILL, VIEWS, framed
from raster.camera.transforms import about, rotate, scale, transform_points, translate

SIZE = (320, 240)
K = [[410.0, 0, 131.25], [0, 377, 140.5], [0, 0, 1]]
POSE = translate(0.3, -0.2, 9) @ rotate(50, (1, 2, 3))
POINTS = np.random.default_rng(0).normal(size=(20, 3))


def test_image_coordinates_run_right_and_down_and_the_field_of_view_is_vertical():
    points = [(0, 0, 0), (0, 5, 0), (5, 0, 0)]
    expected = np.array([(160, 120), (160, 0), (280, 120)])
    assert Camera.perspective((0, 0, 5), (0, 0, 0), fov=90).project(points, SIZE) == pytest.approx(expected)
    assert Camera.orthographic((0, 0, 5), (0, 0, 0), height=10).project(points, SIZE) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "camera",
    [
        Camera.perspective((3, 4, 9), (0, 0, 0)),
        Camera.perspective((0, 9, 0), (0, 0, 0)),
        Camera.orthographic((3, 4, 9), (0, 0, 0), up=(0, 0, 1)),
        Camera.view3d((1, 1, -6), (0, 0, 1), (0, 1, 0), 2, 1, 3, 0, 10),
        Camera.opencv(K, POSE, SIZE),
    ],
)
def test_unproject_and_to_opencv_undo_project(camera):
    camera = pickle.loads(pickle.dumps(camera))
    assert not camera.eye.flags.writeable
    intrinsics, pose = camera.to_opencv(SIZE)
    seen, positions = transform_points(pose, POINTS), camera.project(POINTS, np.array(SIZE))
    assert camera.unproject(positions, seen[:, 2], SIZE) == pytest.approx(POINTS)
    assert np.isnan(camera.unproject([(1, 1)], [np.inf], SIZE)).all()
    across = seen[:, :2] / (1 if camera.is_orthographic else seen[:, 2:])
    assert across @ intrinsics[:2, :2] + intrinsics[:2, 2] == pytest.approx(positions - 0.5)


@pytest.mark.parametrize("pose", [POSE, POSE[:3], POSE.tolist(), POSE.astype(np.float32), POSE.round(6)])
def test_an_opencv_pose_comes_in_any_form(pose):
    seen = transform_points(POSE, POINTS) @ np.transpose(K)
    camera = Camera.opencv(np.add(K, 1e-13), pose, SIZE)
    assert camera.project(POINTS) - 0.5 == pytest.approx(seen[:, :2] / seen[:, 2:], abs=2e-3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Camera.opencv(K, POSE.T, SIZE), "transpose it"),
        (lambda: Camera.opencv(K, np.eye(3), SIZE), r"\(4, 4\) or \(3, 4\)"),
        (lambda: Camera.opencv(K, POSE @ scale(2), SIZE), "no scale or mirror"),
        (lambda: Camera.opencv(K, POSE @ scale(1, 1, -1), SIZE), "no scale or mirror"),
        (lambda: Camera.opencv(K, POSE * [[1], [1], [1], [2]], SIZE), "no scale or mirror"),
        (lambda: Camera.opencv(np.transpose(K), POSE, SIZE), "K must be"),
        (lambda: Camera.opencv([[400, 0.5, 9], *K[1:]], POSE, SIZE), "K must be"),
        (lambda: Camera.opencv(K, POSE, SIZE).project(POINTS, (64, 64)), "calibrated for size"),
        (lambda: Camera.opencv(K, POSE, SIZE).project([[1], [2]]), r"points must have shape \(n, 3\)"),
        (lambda: Camera.perspective((0, 0, 1), (0, 0, 0)).project(POINTS), "size is needed"),
        (lambda: Camera.perspective((1, 1, 1), (1, 1, 1)), "the same point"),
        (lambda: Camera.perspective((1, 1, np.nan), (0, 0, 0)), "eye must be finite"),
        (lambda: Camera.perspective((1, 1, 1), (0, 0, 0), fov=180), "field of view"),
        (lambda: Camera.perspective((1, 1, 1), (0, 0, 0), near=0), "near plane"),
        (lambda: Camera.orthographic((1, 1, 1), (0, 0, 0), near=2, far=1), "far plane"),
        (lambda: translate(1), "one vector of three"),
        (lambda: scale(1, 2), "one factor, or three"),
    ],
)
def test_a_mistake_names_its_cause(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("view", VIEWS)
def test_a_framed_subject_fills_the_picture_and_stays_inside(view, orthographic):
    points = POINTS * (3, 1, 2) + 5e6
    camera = framed(lambda toward: (toward @ points.T).max(axis=1), SIZE, np.eye(3)[2], view, 30, orthographic)
    assert abs(camera.project(points, SIZE) / SIZE - 0.5).max() == pytest.approx(FILL / 2, abs=1e-4)


def test_rotations_are_counter_clockwise_about_their_centre():
    assert transform_points(about((1, 1, 0), rotate(90, (0, 0, 7))), (2, 1, 0)) == pytest.approx((1, 2, 0))


@pytest.mark.parametrize("make", [translate, scale])
def test_three_numbers_may_be_a_vector(make):
    assert (make(np.array([1, 2, 3])) == make(1, 2, 3)).all()
