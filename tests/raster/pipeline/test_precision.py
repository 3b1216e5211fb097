"""Shading in half precision, and in single precision, as on processors such as x86's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import raster
from raster.jit.types import HAS_HALVES
from raster.options import EXPOSURES
from tests.raster.pipeline.optics import ball, seen
from tests.raster.pipeline.scenes import FRONT, scene_of, square


def picture():
    """Textures of four and of eight channels, tangents, the environment, a lamp, glass and the tone curve."""
    colors, bumps = np.random.default_rng(0).random((2, 16, 16, 3))
    maps = {"texture": colors, "metallic_roughness_map": colors, "normal_map": bumps * 0.2 + (0.4, 0.4, 0.8)}
    meshes = ball(24, metallic=1, roughness=1, **maps), square(-1, 2, texture=colors)
    scene = scene_of(*meshes, square(1.2, 0.5, transmission=1, roughness=0.3), lights=[raster.Light((1, 2, 3))])
    return raster.render(scene, size=128, skybox=True).color


@pytest.mark.skipif(not HAS_HALVES, reason="every other test has run in single precision")
def test_single_precision_draws_the_same_picture():
    code = f"import sys, {__name__} as t; assert not t.HAS_HALVES; sys.stdout.buffer.write(t.picture().tobytes())"
    environment = os.environ | {"NPY_DISABLE_CPU_FEATURES": "ASIMDHP"}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[3], env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    difference = np.abs(np.frombuffer(done.stdout, np.uint8).astype(int) - picture().ravel())
    assert difference.mean() < 0.3
    assert np.percentile(difference, 99.9) <= 3


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("material", [{}, {"roughness": 0.5}, {"metallic": 1, "roughness": 0.5}])
def test_light_past_half_precision_is_white(material, samples):
    scene = scene_of(square(**material), lights=[raster.Light((1, -1, 1), intensity=1e7)])
    assert seen(scene, samples=samples).tolist() == [255] * 3


@pytest.mark.parametrize("exposure", EXPOSURES)
def test_the_ends_of_exposure_show_a_smooth_ramp_even_through_glass(exposure):
    ramp = raster.Texture(np.arange(256, dtype=np.uint8)[None], "clamp")
    glow = {"emissive": "white", "emissive_map": ramp, "emissive_strength": 2.0**-exposure}
    glass = square(0.5, transmission=1, roughness=0, specular_factor=0)
    scene = scene_of(square(color="black", specular_factor=0, **glow), glass)
    row = raster.render(scene, FRONT, size=256, exposure=exposure, tone_map="none").color[99, :, 0]
    assert np.abs(row - np.arange(256)).max() <= 1
