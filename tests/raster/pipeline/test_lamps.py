import numpy as np
import pytest

import raster
from tests.raster.formats.writers import Gltf
from tests.raster.pipeline import optics
from tests.raster.pipeline.optics import LIGHTS, WEIGHTS, Z, assert_light, encoded, leaning, seen, under_lamp, unit
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square

ANGLES = [(leaning(0), leaning(20)), (leaning(40), leaning(-30, 15)), (leaning(70, 90), leaning(-60, 80))]
ANGLES += [(leaning(50), leaning(60, 40))]
ORANGE, BLUE = np.array([0.8, 0.3, 0.05]), np.array([0.05, 0.1, 0.4])
MATTE = {"specular_factor": 0}


def assert_brdf(expected, **material):
    """`expected` is a function of the directions to the eye and to the light."""
    for view, light in ANGLES:
        reflected = np.pi * expected(view, light) * light[2]
        intensity = 0.7 / reflected.max()
        found = under_lamp(raster.Light(light, intensity=intensity), view, **material)
        assert_light(found, reflected * intensity, 3.5)


@pytest.mark.parametrize("roughness", [0.25, 0.5, 1])
@pytest.mark.parametrize("metallic", [0, 0.4, 1])
def test_a_lamp_is_reflected_by_the_specifications_brdf(metallic, roughness):
    given = {"metallic": metallic, "roughness": roughness}
    assert_brdf(lambda *ways: optics.brdf(*ways, ORANGE, **given), color=encoded(*ORANGE), **given)


@pytest.mark.parametrize(
    ("material", "f0", "f90"),
    [
        ({"ior": 2}, 1 / 9, 1),
        ({"ior": 0}, 1, 1),
        ({"specular_factor": 0.5, "specular_color": encoded(*ORANGE)}, 0.02 * ORANGE, 0.5),
        ({"specular_color": encoded(50, 10, 1)}, (1, 0.4, 0.04), 1),
        ({"glossiness": 0.6, "specular_color": encoded(*ORANGE), "roughness": None}, ORANGE, 1),
    ],
)
def test_what_a_non_metal_reflects(material, f0, f90):
    given = {"color": encoded(*BLUE), "roughness": 0.4, **material}
    assert_brdf(lambda *ways: optics.brdf(*ways, BLUE, 0, 0.4, f0, f90), **given)


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_anisotropy_stretches_a_highlight_along_its_grain(degrees):
    given = {"metallic": 1, "roughness": 0.3, "anisotropy": 0.7}
    assert_brdf(
        lambda *ways: optics.brdf(*ways, ORANGE, grain=leaning(90, degrees), **given),
        color=encoded(*ORANGE),
        anisotropy_rotation=degrees,
        **given,
    )


def test_a_coat_adds_a_highlight_of_its_own():
    def coated(view, light):
        passed = 1 - 0.7 * optics.specular_albedo(view, 0.3, 0.04)
        return optics.brdf(view, light, BLUE, 0, 0.8) * passed + 0.7 * optics.specular(view, light, 0.3, 0.04)

    assert_brdf(coated, color=encoded(*BLUE), roughness=0.8, clearcoat=0.7, clearcoat_roughness=0.3)


@pytest.mark.parametrize("roughness", [0.4, 0.9])
def test_sheen_follows_the_charlie_lobe(roughness):
    def cloth(view, light):
        passed = 1 - ORANGE.max() * optics.charlie(view, LIGHTS, roughness) @ WEIGHTS
        return BLUE / np.pi * passed + ORANGE * optics.charlie(view, light, roughness)

    assert_brdf(cloth, color=encoded(*BLUE), sheen_color=encoded(*ORANGE), sheen_roughness=roughness, **MATTE)


def test_a_film_colours_a_lamps_highlight():
    film = {"iridescence": 1, "iridescence_ior": 2, "iridescence_thickness": (0, 250)}
    found = linear(under_lamp(raster.Light(Z, intensity=0.2), color="black", roughness=0.4, **film))
    expected = 0.2 * np.pi * optics.ggx(Z, Z, 0.4) * optics.thin_film(250, 2, 1.5)
    assert np.abs(found - expected).max() < 0.12 * expected.max()


@pytest.mark.parametrize("material", [MATTE, {"specular": 0}], ids=["physical", "plain"])
@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("more", [{}, {"range": 1.3}, {"aim": (0.2, 0, -1), "cone": (15, 40)}])
def test_point_and_spot_lights_fall_off_as_the_extension_says(material, size, more):
    place, reach = np.array([0.1, -0.2, 0.8]), more.get("range", np.inf)
    given = {**more, "range": reach * size, "intensity": 0.5 * size**2}
    lamp = raster.Light(position=place * size, color=encoded(1, 0.5, 0.2), fades=True, **given)
    camera = raster.Camera.orthographic((0, 0, 5 * size), (0, 0, 0), height=2 * size)
    scene = scene_of(square(half=size, **material), lights=[lamp])
    frame = raster.render(scene, camera, size=32, ambient=0, tone_map="none")
    y, x = (np.indices((32, 32)) + 0.5) / 16 - 1
    offsets = place - np.dstack([x, -y, 0 * x])
    distances = np.linalg.norm(offsets, axis=2)
    light = 0.5 * unit(offsets)[..., 2] * np.clip(1 - (distances / reach) ** 4, 0, 1) / distances**2
    if "aim" in more:
        inner, outer = np.cos(np.radians(more["cone"]))
        light *= np.clip((-unit(offsets) @ unit(np.array(more["aim"])) - outer) / (inner - outer), 0, 1) ** 2
    assert_light(frame.color[..., :3], light[..., None] * (1, 0.5, 0.2))


def test_a_highlight_lies_where_perspective_puts_it():
    camera = raster.Camera.perspective((0, 0, 2), (0, 0, 0), fov=60)
    scene = scene_of(square(metallic=1, roughness=0.3), lights=[raster.Light(position=(1, 0.5, 2), intensity=0.02)])
    red = raster.render(scene, camera, size=64, ambient=0, tone_map="none").color[..., 0]
    brightest = np.argwhere(red >= red.max() - 3).mean(axis=0)[::-1] + 0.5
    assert brightest == pytest.approx(camera.project([(0.5, 0.25, 0)], (64, 64))[0], abs=0.7)


def test_lamps_add_up_and_only_the_brightest_casts_a_shadow():
    lamps = [raster.Light(Z, color="blue", intensity=0.2), raster.Light(leaning(45), color="red", intensity=0.8)]
    scene = scene_of(square(**MATTE), square(0.5, 0.2, (0.5, 0)), lights=lamps)
    assert_light(seen(scene, ambient=0), (0.8 * 0.5**0.5, 0, 0.2))
    assert_light(seen(scene, ambient=0, shadows=True), (0, 0, 0.2))


@pytest.mark.parametrize(
    "layer", [{}, {"clearcoat": 1}, {"sheen_color": "red", "sheen_roughness": 1}, {"anisotropy": 1}]
)
def test_no_layer_shines_in_a_lamps_shadow(layer):
    scene = scene_of(square(roughness=0.5, **layer), square(0.5, 0.2, (0.5, 0)), lights=[raster.Light(leaning(45))])
    assert_light(seen(scene, leaning(-45), ambient=0, shadows=True), 0)


def test_a_files_lux_light_white_to_white_at_pi(furnace):
    sun = {"type": "directional", "intensity": np.pi / 4, "color": [1, 0.5, 0]}
    model = Gltf(extensions={"KHR_lights_punctual": {"lights": [sun]}})
    model.node["extensions"] = {"KHR_lights_punctual": {"light": 0}}
    model.painted(
        pbrMetallicRoughness={"metallicFactor": 0}, extensions={"KHR_materials_specular": {"specularFactor": 0}}
    )
    scene = raster.load(model.binary(), format="glb")
    frame = raster.render(scene, size=16, view="front", environment=furnace, tone_map="none")
    assert_light(frame.color[8, 8, :3], 0.5 + np.array([0.25, 0.125, 0]))


def test_a_files_lights_are_dimmed_together_unless_an_exposure_is_given():
    def lit_by(intensity, **options):
        scene = scene_of(square(color=encoded(0.25), **MATTE))
        scene.add(None).light = raster.Light(Z, intensity=intensity)
        return linear(seen(scene, **options)) - linear(seen(scene_of(square(color=encoded(0.25), **MATTE)), **options))

    assert lit_by(0.4) == pytest.approx(0.1, abs=0.01)
    assert lit_by(4096) == pytest.approx(0.25, abs=0.01)
    assert lit_by(4096, exposure=-11) == pytest.approx(0.5, abs=0.01)


def test_a_variant_is_what_is_drawn():
    model = Gltf(extensions={"KHR_materials_variants": {"variants": [{"name": "sea"}]}}).painted()
    model.json["materials"].append({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 1]}})
    model.primitive["extensions"] = {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}
    for variant, color in ((None, [255, 255, 255]), ("sea", [0, 0, 255])):
        scene = raster.load(model.binary(), format="glb", variant=variant)
        assert raster.render(scene, size=16, shading="unlit").color[8, 8, :3].tolist() == color


@pytest.mark.parametrize("shading", ["flat", "gouraud"])
def test_flat_and_gouraud_shading_follow_lamberts_law(shading):
    tilted = square(specular=0, mesh_options={"normals": [leaning(60)] * 4})
    frame = raster.render(
        scene_of(tilted, lights=[raster.Light(leaning(-10))]), FRONT, size=8, shading=shading, ambient=0
    )
    assert_light(frame.color[4, 4, :3], leaning(10 if shading == "flat" else 70)[2])


@pytest.mark.parametrize("side", [1, -1], ids=["front", "back"])
def test_gouraud_shading_has_highlights_and_shadows_on_either_side(side):
    """A flat face under a distant lamp is the same at its corners as at its pixels."""
    lamp, view = raster.Light(side * leaning(45), intensity=0.6), side * leaning(-40)
    scene = scene_of(square(color="gray", specular=0.5), square(side * 0.5, 0.2, (side * 0.5, 0)), lights=[lamp])
    for shadows in (False, True):
        found, expected = (seen(scene, view, shading=name, shadows=shadows) for name in ("gouraud", "smooth"))
        assert found == pytest.approx(expected, abs=2)
        assert (found[0] < 70) == shadows


@pytest.mark.parametrize("faces", [[[0, 1]], None], ids=["lines", "points"])
def test_lines_and_points_are_lit_by_their_normals(faces):
    marks = raster.Mesh([(0, 0, 0), (1, 0, 0)], faces, [leaning(-50)] * 2, material=raster.Material(specular=0))
    found = seen(scene_of(marks, lights=[raster.Light(leaning(20))]), ambient=0, point_size=4, line_width=4)
    assert_light(found, leaning(70)[2])


def test_a_film_reflects_a_grazing_lamp_as_it_does_the_environment(furnace):
    view, film = leaning(78), {"color": "black", "iridescence": 1, "iridescence_ior": 2}
    reflectance = 2 * linear(seen(scene_of(square(roughness=0, **film)), view, environment=furnace))
    found = under_lamp(raster.Light(leaning(-78), intensity=0.03), view, roughness=0.4, **film)
    assert_light(found, 0.03 * np.pi * optics.ggx(view, leaning(-78), 0.4) * view[2] * reflectance)
