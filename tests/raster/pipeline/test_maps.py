"""Each map multiplies its factor by the channel that the specification names."""

import numpy as np
import pytest

import raster
from raster.scene.material import MAPS
from tests.raster.pipeline.optics import assert_light, encoded, leaning, seen, unit
from tests.raster.pipeline.scenes import linear, scene_of, square

TEXEL = np.array([204, 102, 153, 51], np.uint8)
R, G, B, A = TEXEL / 255
RGB, TINT = tuple(TEXEL[:3] / 255), encoded(0.5)
GLASS = {"transmission": 1, "attenuation_color": "navy", "attenuation_distance": 1, "thickness": 0.1}
FILM = {"iridescence": 1, "iridescence_ior": 2, "color": "black"}
COAT = {"clearcoat": 1, "clearcoat_roughness": 0.5, "color": "black"}
CLOTH = {"sheen_color": "white", "sheen_roughness": 1, "color": "black"}
SAME_AS = {
    "texture": ({"alpha_mode": "opaque"}, {"color": RGB}),
    "metallic_roughness_map": ({"metallic": 1, "roughness": 1, "color": "red"}, {"metallic": B, "roughness": G}),
    "emissive_map": ({"emissive": "white", "color": "black"}, {"emissive": RGB}),
    "specular_map": ({"ior": 3, "color": "black"}, {"specular_factor": A}),
    "specular_color_map": ({"ior": 3, "color": "black"}, {"specular_color": RGB}),
    "specular_glossiness_map": ({"glossiness": 1}, {"specular_color": RGB, "glossiness": A}),
    "clearcoat_map": (COAT, {"clearcoat": R}),
    "clearcoat_roughness_map": (COAT, {"clearcoat_roughness": 0.5 * G}),
    "sheen_color_map": (CLOTH, {"sheen_color": RGB}),
    "sheen_roughness_map": (CLOTH, {"sheen_roughness": A}),
    "transmission_map": ({"transmission": 1}, {"transmission": R}),
    "thickness_map": (GLASS, {"thickness": 0.1 * G}),
    "iridescence_map": (FILM, {"iridescence": R}),
    "iridescence_thickness_map": (FILM, {"iridescence_thickness": (0, 100 + 300 * G)}),
    "anisotropy_map": (
        {"metallic": 1, "anisotropy": 1, "anisotropy_rotation": 20},
        {"anisotropy": B, "anisotropy_rotation": 20 + np.degrees(np.arctan2(2 * G - 1, 2 * R - 1))},
    ),
}
TESTED_ELSEWHERE = {"normal_map", "clearcoat_normal_map", "occlusion_map"}


def looks(environment, **material):
    lamp = raster.Light(leaning(-35, 25), intensity=0.5)
    scene = scene_of(square(**{"roughness": 0.4} | material), square(-1, 9, color="teal", unlit=True), lights=[lamp])
    return seen(scene, leaning(50), environment=environment, exposure=-0.5)


def test_no_map_is_left_out():
    assert set(SAME_AS) | TESTED_ELSEWHERE == set(MAPS)


@pytest.mark.parametrize("name", SAME_AS)
def test_a_map_scales_its_factor(compass, name):
    given, factors = SAME_AS[name]
    expected = looks(compass, **given | factors)
    assert np.abs(looks(compass, **given) - expected).max() > 3
    assert np.abs(looks(compass, **given, **{name: TEXEL[None, None]}) - expected).max() <= 1


@pytest.mark.parametrize("sides", [[4], [1, 3, 8]], ids=["one size", "three sizes"])
def test_every_map_at_once(compass, sides):
    given = {"metallic": 0.5, "clearcoat": 1, "clearcoat_roughness": 0.5, "emissive": TINT, "alpha_mode": "opaque"}
    given |= {"sheen_color": "white", "sheen_roughness": 1, "iridescence": 1, "anisotropy": 1, **GLASS}
    names = [name for name in SAME_AS if name != "specular_glossiness_map"]
    maps = {name: np.tile(TEXEL, (sides[at % len(sides)],) * 2 + (1,)) for at, name in enumerate(names)}
    factors = {key: value for name in names for key, value in SAME_AS[name][1].items()}
    factors |= {"metallic": 0.5 * B, "roughness": 0.4 * G, "emissive": encoded(*0.5 * linear(TEXEL[:3]))}
    found = looks(compass, **given, **maps, anisotropy_rotation=20)
    assert np.abs(found - looks(compass, **given | factors)).max() <= 2


def test_a_coat_has_its_own_normal(compass):
    """And does not take that of the base."""
    tilted, black = [[(0.7, 0.4, 0.9)]], {"color": "black", "specular_factor": 0, "clearcoat": 1}
    normal = unit(np.array([0.4 * 0.5, -0.2 * 0.5, 0.8]))
    for maps, facing in (({"clearcoat_normal_map": tilted}, normal), ({"normal_map": tilted}, np.array([0, 0, 1]))):
        found = seen(scene_of(square(clearcoat_normal_scale=0.5, **black, **maps)), environment=compass, exposure=4)
        assert_light(found, 16 * 0.04 * (0.5 + 0.4 * (2 * facing[2] * facing - (0, 0, 1))))


def test_the_colours_of_a_material_a_map_vertices_and_faces_multiply():
    colors = {"colors": [(1, 0.5, 1, 0.8)] * 4, "face_colors": [(1, 1, 0.5, 0.5)]}
    mesh = square(color=(0.5, 1, 1, 0.9), texture=TEXEL[None, None] | np.uint8([0, 0, 0, 204]), mesh_options=colors)
    expected = linear(127.5) * linear(TEXEL[:3]) * 0.9 * 0.8 * 0.5
    assert_light(seen(scene_of(mesh), shading="unlit", background="black"), expected)


def test_vertex_colours_mix_in_linear_light():
    mesh = square(mesh_options={"colors": [(1.0, 0, 0), (0, 1.0, 0), (0, 1.0, 0), (1.0, 0, 0)]})
    assert_light(seen(scene_of(mesh), shading="unlit"), (0.5, 0.5, 0))


def test_the_alpha_of_points_and_of_a_colour_map_lets_light_through():
    point = raster.Mesh([(0, 0, 0)], colors=[(255, 255, 255, 102)])
    valued = square().with_values([0, 0, 1, 1], colormap=["#ffffff66", "#ffffff66"], bar=False)
    for mesh in (point, valued):
        assert_light(seen(scene_of(mesh), shading="unlit", background="black", point_size=4), 0.4)
