import numpy as np
import pytest

import raster
from raster.camera.transforms import scale
from tests.raster.pipeline import optics
from tests.raster.pipeline.optics import assert_light, encoded, leaning, seen
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square

CLEAR = {"transmission": 1, "roughness": 0, "specular_factor": 0}
WALL = np.array([0.8, 0.6, 0.4])


def wall(z=-1, half=9, centre=(0, 0), color=WALL):
    return square(z, half, centre, color=encoded(*color), unlit=True)


def test_glass_tints_what_is_behind_it_and_scatters_the_rest(furnace):
    tint = np.array([1, 0.5, 0.2])
    scene = scene_of(square(color=encoded(*tint), **CLEAR | {"transmission": 0.75}), wall())
    assert_light(seen(scene, environment=furnace), tint * (0.75 * WALL + 0.25 * 0.5))


@pytest.mark.parametrize("degrees", [0, 75])
def test_what_glass_reflects_does_not_pass(compass, degrees):
    share = optics.schlick(0.04, 1, leaning(degrees)[2])
    found = seen(scene_of(square(transmission=1, roughness=0), wall()), leaning(degrees), environment=compass)
    assert_light(found, share * optics.compass(leaning(-degrees)) + (1 - share) * WALL)


def test_metal_passes_nothing(furnace):
    assert_light(seen(scene_of(square(metallic=1, **CLEAR), wall()), environment=furnace), 0.5)


@pytest.mark.parametrize(("thickness", "size"), [(0, 1), (0.5, 1), (2, 1), (0.5, 3), (500, 0.001)])
def test_a_volume_absorbs_by_beers_law_in_the_worlds_units(thickness, size):
    left = np.array([0.9, 0.5, 0.1])
    glass = square(
        half=1 / size, thickness=thickness, attenuation_color=encoded(*left), attenuation_distance=2, **CLEAR
    )
    scene = scene_of(wall())
    scene.add(glass, scale(size))
    assert_light(seen(scene), WALL * left ** (thickness * size / 2))


@pytest.mark.parametrize(("ior", "thickness"), [(1.5, 0), (1, 1), (1.5, 1), (2.4, 0.5)])
def test_a_volume_bends_light_by_snells_law(ior, thickness):
    """The ray leaves after `thickness`, and shows what the camera sees there."""
    camera = raster.Camera.orthographic(5 * leaning(50), (0, 0, 0), height=2)
    scenes = [
        scene_of(wall(-1, 0.05, (-1.2, 0), (1, 1, 1)), *more)
        for more in ([], [square(half=3, ior=ior, thickness=thickness, **CLEAR)])
    ]
    rows = [
        linear(raster.render(each, camera, size=100, background="black", tone_map="none").color[50, :, 0])
        for each in scenes
    ]
    plain, bent = (row @ np.arange(100) / row.sum() / 50 for row in rows)
    turn = np.radians(50) - np.arcsin(np.sin(np.radians(50)) / ior)
    assert plain - bent == pytest.approx(thickness * np.sin(turn), abs=0.01)


def test_rough_glass_blurs_and_keeps_the_light():
    def edge(**given):
        scene = scene_of(square(**CLEAR | given), wall(-1, 2, (-2, 0), (1, 1, 1)))
        row = linear(raster.render(scene, FRONT, size=128, background="black", tone_map="none").color[64, :, 0])
        assert row.mean() == pytest.approx(0.5, abs=0.03)
        return ((row > 0.1) & (row < 0.9)).sum()

    widths = [edge(roughness=roughness) for roughness in (0, 0.3, 0.6, 0.9)]
    assert widths[0] <= 1
    assert widths[1:] == pytest.approx(1.3 * 128 ** np.array([0.3, 0.6, 0.9]), rel=0.25)
    assert edge(roughness=0.9, ior=1) <= 1


@pytest.mark.parametrize("tone_map", [None, "none"])
def test_clear_glass_shows_a_gradient_background_as_it_is(tone_map):
    options = {"size": 32, "background": "#a04020:#203060", "tone_map": tone_map}
    plain, through = (raster.render(scene_of(square(half=half, **CLEAR)), FRONT, **options).color for half in (1e-4, 1))
    assert np.abs(plain.astype(int) - through).max() <= 3


@pytest.mark.parametrize("options", [{"skybox": True}, {"background": "transparent"}])
def test_glass_shows_the_environment_where_there_is_no_background(compass, options):
    found = seen(scene_of(square(**CLEAR)), leaning(40, 30), environment=compass, **options)
    assert_light(found, optics.compass(-leaning(40, 30)))


@pytest.mark.parametrize(
    ("thickness", "degrees"), [(0.01, 50), (1, np.degrees(np.arcsin(np.sin(np.radians(50)) / 1.5)))]
)
def test_a_pane_leaves_the_environment_where_it_is_and_a_solid_turns_it(compass, thickness, degrees):
    found = seen(scene_of(square(thickness=thickness, **CLEAR)), leaning(50), environment=compass, skybox=True)
    assert_light(found, optics.compass(-leaning(degrees)))


def test_glass_shows_a_blended_surface_behind_it_and_has_a_depth():
    scene = scene_of(square(**CLEAR), square(-0.5, color=(0, 0, 0, 0.5), unlit=True), wall())
    assert_light(seen(scene), WALL / 2)
    assert raster.render(scene, FRONT, size=8).depth[4, 4] == pytest.approx(5)
