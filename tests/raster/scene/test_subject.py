import numpy as np
import pytest

import raster
from raster.camera.framing import box_of
from raster.camera.transforms import scale, translate
from raster.scene.primitives import cube

RANDOM = np.random.default_rng(0)
BALL = RANDOM.uniform(-1, 1, (3000, 3))


def framed_box(*clouds):
    scene = raster.Scene()
    scene.add(raster.Mesh(np.vstack(clouds)), translate(0, 5, 0))
    return box_of(scene.support) - (0, 5, 0)


@pytest.mark.parametrize(
    "strays",
    [[[4000, 30, -900]], RANDOM.normal(size=(40, 3)) * 1e4, np.full((100, 3), 5e6), 300 + BALL[:6]],
    ids=["one", "scattered", "missed returns", "a few together"],
)
def test_stray_points_are_not_framed(strays):
    assert framed_box(strays, BALL) == pytest.approx(np.array([BALL.min(axis=0), BALL.max(axis=0)]))


@pytest.mark.parametrize(
    "clouds",
    [
        (BALL, 300 + BALL[:30] / 10),
        (BALL, np.linspace(0, 9, 50)[:, None] * [0, 1, 0]),
        (BALL[:30], [[90, 0, 0]]),
        (BALL, RANDOM.normal(size=(100, 3)) * 1e3),
    ],
    ids=["a far part", "a mast", "a small survey", "a sparse half"],
)
def test_real_points_are_framed(clouds):
    points = np.vstack(clouds)
    assert framed_box(*clouds) == pytest.approx(np.array([points.min(axis=0), points.max(axis=0)]))


@pytest.mark.parametrize(
    ("factors", "is_framed"),
    [((0, 0, 0), False), ((1e-12,) * 3, False), ((0, 1, 0), False), ((1, 0, 1), True), ((1e-4,) * 3, True)],
)
def test_a_part_is_framed_unless_it_is_scaled_to_nothing(factors, is_framed):
    scene = raster.Scene()
    scene.add(cube())
    part = scene.add(cube(), translate(500, 0, 0) @ scale(*factors))
    assert (scene.default_camera((40, 30)).distance > 100) == is_framed
    assert scene.bounds()[1, 0] >= 500
    assert scene.support(np.eye(3), part)[0] >= 500


@pytest.mark.parametrize("lights", [None, [raster.Light((1, 1, 0.2))]])
@pytest.mark.parametrize("size", [(60, 160), (160, 120)])
def test_the_shadow_on_the_ground_is_in_the_picture(lights, size):
    scene = raster.Scene(lights)
    scene.add(cube(), scale(1, 3, 1))
    frame = raster.render(scene, size=size, ground=True, background="transparent")
    alpha = frame.color[..., 3]
    assert alpha[frame.ids < 0].max() > 40
    assert max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()) < 3
