"""The files in saved/ were written or read by 0.1.0, which also drew yard.png. They must never be edited."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import raster
from raster.camera.motions import make_motion
from viewer.settings import load_settings

SAVED = Path(__file__).parent / "saved"


@pytest.mark.filterwarnings("error")
def test_a_scene_whose_names_are_now_keywords_gives_the_same_picture():
    then = np.asarray(Image.open(SAVED / "yard.png").convert("RGBA"), int)
    difference = abs(raster.render(SAVED / "yard.scene").color - then)
    assert difference.max() < 32 and difference.mean() < 0.1


def test_an_open_camera_path_goes_the_same_way():
    motion = make_motion(str(SAVED / "there-and-back.toml"), raster.Camera.perspective((0, 0, 5), (0, 0, 0)))
    then = [(0, 1.296, 5.648, 30), (4.56465, 0.97902, 1.6614, 45), (5.33266, 2, 2.75004, 43.19406)]
    now = [(*motion(t).camera.eye, motion(t).camera.fov) for t in (0.1, 0.4, 0.7)]
    assert now == pytest.approx(np.array(then), abs=1e-5)


def test_settings_keep_every_option_and_a_key_that_now_has_a_use():
    settings = load_settings(SAVED / "settings.toml")
    assert settings.render == {
        "size": (40, 30),
        "shading": "unlit",
        "samples": 1,
        "cull": "none",
        "background": ((0.2, 0.4, 0.6),),
        **dict.fromkeys(("shadows", "ground", "ao", "edges", "grid"), True),
        "point_size": 3,
        "threads": 1,
    }
    assert settings.window.size == (1600, 1000)
    assert [settings.keys.action(key) for key in ("delete", "u", "g")] == ["hide", "record", None]
    assert settings.keys.bindings["quit"] == ()
