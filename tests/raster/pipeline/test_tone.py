import numpy as np
import pytest

import raster
from raster.scene.primitives import cube
from tests.raster.pipeline.optics import assert_light, encoded, seen
from tests.raster.pipeline.scenes import FRONT, byte, linear, scene_of, square

LIGHTS = [
    (0.002, 0.01, 0.03),
    (0.18, 0.18, 0.18),
    (0.7, 0.3, 0.1),
    (1, 1, 1),
    (3, 1, 0.2),
    (0.1, 0.5, 40),
    (900, 900, 900),
]


def neutral(color):
    """As Khronos's PBR Neutral specification gives it."""
    least = color.min()
    color = color - (least - least**2 / 0.16 if least <= 0.08 else 0.04)
    if (peak := color.max()) <= 0.76:
        return color
    new_peak = 1 - 0.24**2 / (peak + 1 - 2 * 0.76)
    kept = 1 / (0.15 * (peak - new_peak) + 1)
    return color * new_peak / peak * kept + new_peak * (1 - kept)


def aces(color):
    """Stephen Hill's fit."""
    v = np.array([[0.59719, 0.35458, 0.04823], [0.076, 0.90834, 0.01566], [0.0284, 0.13383, 0.83777]]) @ color / 0.6
    v = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081)
    return np.array([[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]]) @ v


def glowing(light, **more):
    strength = max(light)
    dark = {"color": "black", "specular_factor": 0}
    return square(emissive=encoded(*np.divide(light, strength)), emissive_strength=strength, **dark | more)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("exposure", [0, -2.5, 1])
@pytest.mark.parametrize(("name", "curve"), [("neutral", neutral), ("aces", aces), ("none", np.array), (None, neutral)])
def test_each_curve_follows_its_formula(name, curve, exposure, samples):
    for light in LIGHTS:
        found = seen(scene_of(glowing(light)), tone_map=name, exposure=exposure, samples=samples)
        assert_light(found, curve(np.array(light) * 2**exposure), 1.5)


@pytest.mark.parametrize("color", [(200, 30, 30), (20, 90, 160), (128, 128, 128), (215, 200, 90), (40, 40, 40)])
@pytest.mark.parametrize(("roughness", "within"), [(0.5, 0.008), (0.8, 0.015)])
def test_with_no_options_a_products_colour_comes_out_as_itself(color, roughness, within):
    found = seen(scene_of(square(color=color, roughness=roughness)), tone_map=None)
    assert linear(found) == pytest.approx(linear(color), abs=within)


def test_the_studio_shows_the_form_of_a_white_model():
    """A cube's faces differ plainly, and none is dull."""
    frame = raster.render(scene_of(cube().with_material(raster.Material(roughness=0.6))), size=48)
    faces = [
        (frame.normals.round(2) == way).all(axis=2) for way in np.unique(frame.normals.round(2)[frame.ids == 0], axis=0)
    ]
    shades = sorted(np.median(frame.color[face, 0]) for face in faces)
    assert len(shades) == 3
    assert shades[0] > 150
    assert shades[-1] - shades[0] > 45


@pytest.mark.parametrize("samples", [1, 4])
def test_plain_and_unlit_surfaces_keep_their_colours_beside_physical_ones(samples):
    plain, unlit = square(0, 0.3, (-0.6, 0), color="tan"), square(0, 0.3, color=(250, 240, 10), unlit=True)
    alone, beside = (
        raster.render(scene_of(plain, unlit, *more), FRONT, size=20, samples=samples).color[:, :13].astype(int)
        for more in ([], [square(0, 0.2, (0.7, 0), metallic=1)])
    )
    assert np.abs(alone - beside).max() <= 1
    assert beside[10, 10, :3].tolist() == [250, 240, 10]


def test_exposure_leaves_the_background_and_unlit_colours_alone():
    scene = scene_of(square(0, 0.3, color=(250, 40, 10), unlit=True), square(0, 0.2, (0.7, 0), metallic=1))
    color = raster.render(scene, FRONT, size=20, exposure=3, tone_map="aces", background=(9, 99, 199)).color
    assert [color[10, 10, :3].tolist(), color[0, 0, :3].tolist()] == [[250, 40, 10], [9, 99, 199]]


def test_light_is_blended_before_it_is_tone_mapped():
    scene = scene_of(glowing((8, 4, 1)), square(0.5, color=(0, 0, 0, 0.9), specular_factor=0))
    assert_light(seen(scene, tone_map="neutral"), neutral(np.array([0.8, 0.4, 0.1])))


@pytest.mark.parametrize("options", [{}, {"samples": 16}, {"refine": 32}])
@pytest.mark.parametrize("behind", [[], [square(-1, color="black", specular_factor=0)]], ids=["nothing", "a surface"])
def test_the_edge_of_a_glaring_surface_stays_smooth(options, behind):
    """Half of the middle column is covered."""
    scene = scene_of(square(0, 1, (-1, 0), color="black", roughness=1, emissive="white", emissive_strength=50), *behind)
    found = raster.render(scene, FRONT, size=9, background="black", **options).color[4, 4, 0]
    assert byte(0.35) < found < byte(0.95 if "refine" in options else 0.55)
