"""The default light with `shadows`, `ground` and `grid`."""

import multiprocessing
import os
import threading

import numpy as np
import pytest

import raster
from raster.camera.transforms import translate
from raster.scene.primitives import cube
from tests.raster.pipeline import optics
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square

MATERIALS = pytest.mark.parametrize("material", [{}, {"roughness": 0.8}], ids=["plain", "physical"])


def around(degrees):
    return raster.Camera.perspective((4 * np.sin(np.radians(degrees)), 1, 4 * np.cos(np.radians(degrees))), (0, 0, 0))


@MATERIALS
@pytest.mark.parametrize("effect", ["shadows", "ground"])
def test_the_key_light_follows_an_orbit(material, effect):
    scene = scene_of(optics.ball(color="gray", **material))
    plain = raster.render(scene, around(0), size=48)
    for degrees in (0, 90, 200):
        color = raster.render(scene, around(degrees), size=48, **{effect: True}).color
        assert np.abs(color.astype(int) - plain.color)[plain.ids == 0].mean() < 2


@MATERIALS
@pytest.mark.parametrize("effect", ["shadows", "ground"])
def test_an_opencv_camera_sees_the_model_lit_from_the_top_of_its_picture(material, effect):
    camera = raster.Camera.opencv([[60, 0, 23.5], [0, 60, 23.5], [0, 0, 1]], translate(0, 0, 4), (48, 48))
    color = raster.render(scene_of(optics.ball(color="gray", **material)), camera, **{effect: True}).color
    assert color[14:20, 20:28, 0].mean() > color[28:34, 20:28, 0].mean() + 10


@MATERIALS
def test_the_key_lights_shadow_falls_down_and_to_the_right(material):
    scene = scene_of(square(color="gray", **material), square(0.5, 0.15))
    plain, shaded = (linear(raster.render(scene, FRONT, size=64, shadows=on).color[..., 0]) for on in (False, True))
    y, x = np.nonzero(shaded < 0.85 * plain)
    assert (x.mean() / 32 - 1, y.mean() / 32 - 1) == pytest.approx((0.5 * 0.45 / 0.64, 0.5 * 0.62 / 0.64), abs=0.04)
    assert (shaded / plain).min() > 0.1


@pytest.mark.parametrize("shape", [(1, 1, 1), (0.2, 3, 0.2), (3, 0.2, 1)])
@pytest.mark.parametrize("size", [(96, 96), (64, 128)])
def test_the_default_framing_holds_the_grounds_shadow(shape, size):
    frame = raster.render(scene_of(cube(shape)), size=size, ground=True, background="transparent")
    alpha = frame.color[..., 3]
    assert ((alpha > 30) & (frame.ids < 0)).sum() > 20
    assert max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()) < 8


def test_the_grounds_shadow_falls_where_the_light_sends_it():
    scene = scene_of(lights=[raster.Light((1, 1, 0))])
    scene.add(cube((0.4, 0.02, 0.4)), translate(0, 0.6, 0))
    scene.add(cube((0.02, 0.02, 0.02)), translate(0, 0, 0.9))
    camera = raster.Camera.orthographic((0, 5, 0), (0, 0, 0), up=(0, 0, -1), height=2)
    frame = raster.render(scene, camera, size=100, ground=True, background="white")
    y, x = np.nonzero((frame.color[:80, :, 0] < 235) & (frame.ids[:80] < 0) & (np.arange(100) < 38))
    assert (x.mean() + 0.5, y.mean() + 0.5, len(x)) == (
        pytest.approx(19.5, abs=1),
        pytest.approx(50, abs=1),
        pytest.approx(420, rel=0.2),
    )


def test_the_grid_has_lines_at_round_numbers_and_coloured_axes():
    camera = raster.Camera.orthographic((0, 50, 0), (0, 0, 0), up=(0, 0, -1), height=10.1)
    color = raster.render(scene_of(cube((0.5, 9, 0.5))), camera, size=101, grid=True, background="black").color
    assert np.flatnonzero(color[35, 15:86, 2] > 15).tolist() == [5, 15, 25, 34, 35, 36, 45, 55, 65]
    assert (color[50, 25, :3].argmax(), color[25, 50, :3].argmax()) == (0, 2)


def shadowed(scene, degrees):
    return raster.render(scene, around(degrees), size=32, shadows=True, ground=True).color.tobytes()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_draws_shadows():
    scene, stop = scene_of(optics.ball(24, roughness=0.5)), threading.Event()
    expected = shadowed(scene, 10)

    def keep_drawing():
        degrees = 0
        while not stop.is_set():
            shadowed(scene, degrees := degrees + 1)

    def check():
        os._exit(shadowed(scene, 10) != expected)

    thread = threading.Thread(target=keep_drawing)
    thread.start()
    try:
        for _ in range(12):
            child = multiprocessing.get_context("fork").Process(target=check)
            child.start()
            child.join(60)
            child.kill()
            assert child.exitcode == 0
    finally:
        stop.set()
        thread.join()
