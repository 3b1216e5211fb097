import numpy as np
import pytest

import raster
from raster.camera.framing import VIEWS, framed
from raster.camera.motion_framing import framed_for, opening_fov
from raster.camera.motion_names import MOTIONS
from raster.camera.motions import make_motion
from raster.camera.transforms import transform_points

SIZE = (400, 300)
TIMES = np.arange(200) / 200
CAMERA = raster.Camera.perspective((3.1, 2.3, 5.7), (0.1, 0.4, -0.3), fov=40)
CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


def seen(pose, points=CORNERS):
    return pose.camera.project(transform_points(pose.transform, points), SIZE)


@pytest.mark.parametrize(("name", "ellipse"), [*((name, 1) for name in MOTIONS if name != "explode"), ("orbit", 2.5)])
@pytest.mark.parametrize("centre", [None, (0.5, 0, 0.2)])
def test_starts_exactly_at_the_camera_and_loops_without_a_jump(name, ellipse, centre):
    motion = make_motion(name, CAMERA, centre, ellipse=ellipse)
    first = motion(0).camera
    assert (first.eye.tolist(), first.target.tolist()) == (CAMERA.eye.tolist(), CAMERA.target.tolist())
    assert first.extent == CAMERA.extent
    assert (motion(0).transform == np.eye(4)).all()
    track = np.array([seen(motion(t)) for t in TIMES])
    steps = np.abs(track - np.roll(track, 1, axis=0)).max(axis=(1, 2))
    assert 0 < steps[0] <= 1.01 * steps[1:].max() < 25
    assert np.abs(seen(motion(1 - 1e-7)) - track[0]).max() < 1e-3


@pytest.mark.parametrize("ratio", [1, 0.5, 3])
def test_an_orbit_is_an_ellipse_that_faces_its_centre(ratio):
    motion = make_motion("orbit", raster.Camera.perspective((1, 2, 5), (1, 0, 1)), ellipse=ratio)
    for t in TIMES:
        camera = motion(t).camera
        angle = 2 * np.pi * t
        assert camera.eye == pytest.approx([1 + 4 * ratio * np.sin(angle), 2, 1 + 4 * np.cos(angle)])
        assert camera.target == pytest.approx([1, 0, 1])
        assert camera.up.tolist() == [0, 1, 0]


def test_an_orbit_holds_a_centre_that_is_not_the_target_still_in_the_picture():
    centre = np.array([[1.0, 0.0, -0.5]])
    motion = make_motion("orbit", CAMERA, centre[0], ellipse=2)
    assert np.ptp([seen(motion(t), centre) for t in TIMES], axis=0).max() < 1e-6


def test_an_orbit_from_straight_above_turns_the_picture():
    motion = make_motion("orbit", raster.Camera.perspective((0, 5, 0), (0, 0, 0)))
    assert motion(0.25).camera.axes[0] == pytest.approx([0, 0, -1])


def test_a_spin_looks_like_the_orbit_but_leaves_the_camera():
    spin, orbit = make_motion("spin", CAMERA), make_motion("orbit", CAMERA)
    assert spin(0.3).camera is CAMERA
    assert seen(spin(0.3)) == pytest.approx(seen(orbit(0.3)))


def test_a_drive_by_goes_sideways_both_ways_and_never_turns():
    cameras = [make_motion("drive-by", CAMERA)(t).camera for t in TIMES]
    offsets = np.array([CAMERA.axes @ (camera.eye - CAMERA.eye) for camera in cameras])
    assert np.abs(offsets[:, 1:]).max() < 1e-12
    assert offsets[:, 0].max() == pytest.approx(-offsets[:, 0].min())
    assert offsets[:, 0].max() > 1
    assert all(np.allclose(camera.axes, CAMERA.axes) for camera in cameras)


def test_the_handouts_dolly_zoom_is_one_case():
    def handout(d):
        window = 2 * d / (d + 2)
        return raster.Camera.view3d((0.5, 0.5, -2), (0, 0, 1), (0, 1, 0), d, window, window, 0, 10)

    motion = make_motion("dolly-zoom", handout(2), centre=(0.5, 0.5, 0))
    for t in np.linspace(0, 0.5, 11):
        ours, theirs = motion(t).camera, handout(2 + 32 * t)
        assert ours.eye == pytest.approx(theirs.eye)
        assert (ours.near, ours.far) == pytest.approx((theirs.near, theirs.far))
        assert ours.project(CORNERS, SIZE) == pytest.approx(theirs.project(CORNERS, SIZE))


def test_a_dolly_zoom_holds_the_size_of_what_is_at_the_centres_depth():
    square = CAMERA.target + CORNERS[:, :2] @ CAMERA.axes[:2]
    motion = make_motion("dolly-zoom", CAMERA)
    assert np.ptp([seen(motion(t), square) for t in TIMES], axis=0).max() < 1e-6
    assert motion(0.5).camera.fov < CAMERA.fov / 4


@pytest.mark.parametrize("seed", range(40))
def test_a_framed_motion_keeps_the_whole_subject_in_view(seed):
    random = np.random.default_rng(seed)
    name, ellipse = [("orbit", 1), ("orbit", 0.3), ("orbit", 4), ("spin", 1), ("dolly-zoom", 1)][seed % 5]
    scale = 10.0 ** random.integers(-5, 6)
    points = (random.normal(size=(30, 3)) * 10 ** random.uniform(-1.5, 0, 3) + random.normal(size=3) * 50) * scale
    scene = raster.Scene(up=[(0, 1, 0), (0, 0, 1)][seed % 2])
    scene.add(raster.Mesh(points))
    view, ortho = random.choice(list(VIEWS)), name != "dolly-zoom" and seed % 3 == 0
    camera = framed(scene.support, SIZE, scene.up, view, opening_fov(name), ortho)
    motion = make_motion(name, framed_for(name, camera, scene.support, SIZE, ellipse), ellipse=ellipse)
    places = np.array([seen(motion(t), points) for t in TIMES[::2]]) / SIZE
    # A wide lens cannot come close enough to fill the picture with a needle seen end on.
    assert (0.15 if name == "dolly-zoom" else 0.3) < np.abs(places - 0.5).max() < 0.48


@pytest.mark.parametrize(
    ("name", "camera", "ellipse", "message"),
    [
        ("orbt", CAMERA, 1, "did you mean 'orbit'"),
        ("orbit", CAMERA, 0, "ratio runs from"),
        ("spin", CAMERA, 2, "only an orbit"),
        ("dolly-zoom", raster.Camera.orthographic((0, 0, 1), (0, 0, 0)), 1, "perspective"),
    ],
)
def test_what_cannot_be_done_is_named(name, camera, ellipse, message):
    with pytest.raises(ValueError, match=message):
        make_motion(name, camera, ellipse=ellipse)
