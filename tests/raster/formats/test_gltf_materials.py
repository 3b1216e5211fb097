import dataclasses
import math

import numpy as np
import pytest

import raster
from raster.scene.material import MAPS
from tests.raster.formats import writers as w

LINEAR, SRGB = [0.2159, 0.0508, 1], (128 / 255, 0.25, 1)
PARTS = ("pbrMetallicRoughness", "")


def holding(part, properties):
    if part in PARTS:
        return {part: properties} if part else properties
    return {"extensions": {f"KHR_materials_{part}": properties}}


@pytest.fixture
def material(opened):
    def made(part="", properties=(), warns=(), **top):
        model = w.Gltf().textured().painted(**holding(part, dict(properties)))
        model.json |= top
        return w.meshes(opened("a.glb", model.binary(), warns=warns))[0].material

    return made


def changes(material, base):
    names = (field.name for field in dataclasses.fields(material))
    return {name: getattr(material, name) for name in names if getattr(material, name) != getattr(base, name)}


def test_the_defaults_are_the_specifications(material):
    expected = {"metallic": 1, "roughness": 1, "alpha_mode": "opaque", "double_sided": False, "name": "material_0"}
    assert changes(material(), raster.Material()) == expected
    glossy = material("pbrSpecularGlossiness")
    assert (glossy.glossiness, glossy.specular_color, glossy.metallic, glossy.is_physical) == (1, (1, 1, 1), None, True)


@pytest.mark.parametrize(
    ("part", "name", "given", "field", "held"),
    [
        ("pbrMetallicRoughness", "baseColorFactor", [*LINEAR, 0.5], "color", (*SRGB, 0.5)),
        ("pbrMetallicRoughness", "baseColorFactor", [2, -1, 0.001, 7], "color", (1, 0, 0.0129, 1)),
        ("pbrMetallicRoughness", "metallicFactor", 0.25, "metallic", 0.25),
        ("pbrMetallicRoughness", "roughnessFactor", -3, "roughness", 0),
        ("", "alphaMode", "MASK", "alpha_mode", "mask"),
        ("", "alphaCutoff", 0.25, "alpha_cutoff", 0.25),
        ("", "doubleSided", True, "double_sided", True),
        ("", "emissiveFactor", LINEAR, "emissive", SRGB),
        ("unlit", "extras", 0, "unlit", True),
        ("emissive_strength", "emissiveStrength", 40, "emissive_strength", 40),
        ("ior", "ior", 2.4, "ior", 2.4),
        ("ior", "ior", 0, "ior", 0),
        ("ior", "ior", 0.5, "ior", 1),
        ("specular", "specularFactor", 0.25, "specular_factor", 0.25),
        ("specular", "specularColorFactor", [0.2159, 0, 4.954], "specular_color", (128 / 255, 0, 2)),
        ("pbrSpecularGlossiness", "diffuseFactor", [*LINEAR, 0.5], "color", (*SRGB, 0.5)),
        ("pbrSpecularGlossiness", "specularFactor", LINEAR, "specular_color", SRGB),
        ("pbrSpecularGlossiness", "glossinessFactor", 0.25, "glossiness", 0.25),
        ("transmission", "transmissionFactor", 0.25, "transmission", 0.25),
        ("volume", "thicknessFactor", 3, "thickness", 3),
        ("volume", "attenuationColor", LINEAR, "attenuation_color", SRGB),
        ("volume", "attenuationDistance", 3, "attenuation_distance", 3),
        ("clearcoat", "clearcoatFactor", 0.25, "clearcoat", 0.25),
        ("clearcoat", "clearcoatRoughnessFactor", 0.25, "clearcoat_roughness", 0.25),
        ("sheen", "sheenColorFactor", LINEAR, "sheen_color", SRGB),
        ("sheen", "sheenRoughnessFactor", 0.25, "sheen_roughness", 0.25),
        ("iridescence", "iridescenceFactor", 0.25, "iridescence", 0.25),
        ("iridescence", "iridescenceIor", 1.8, "iridescence_ior", 1.8),
        ("iridescence", "iridescenceThicknessMinimum", 50, "iridescence_thickness", (50, 400)),
        ("iridescence", "iridescenceThicknessMaximum", 900, "iridescence_thickness", (100, 900)),
        ("anisotropy", "anisotropyStrength", 0.25, "anisotropy", 0.25),
        ("anisotropy", "anisotropyRotation", math.pi / 2, "anisotropy_rotation", 90),
    ],
)
def test_each_property_sets_its_own_field(material, part, name, given, field, held):
    base = material(part if part != "unlit" else "")
    assert changes(material(part, {name: given}), base) == {field: pytest.approx(held, abs=1e-3)}


FIELDS_OF_MAPS = {
    "texture": ("pbrMetallicRoughness", "baseColor"),
    "metallic_roughness_map": ("pbrMetallicRoughness", "metallicRoughness"),
    "normal_map": ("", "normal"),
    "occlusion_map": ("", "occlusion"),
    "emissive_map": ("", "emissive"),
    "specular_map": ("specular", "specular"),
    "specular_color_map": ("specular", "specularColor"),
    "specular_glossiness_map": ("pbrSpecularGlossiness", "specularGlossiness"),
    "clearcoat_map": ("clearcoat", "clearcoat"),
    "clearcoat_roughness_map": ("clearcoat", "clearcoatRoughness"),
    "clearcoat_normal_map": ("clearcoat", "clearcoatNormal"),
    "sheen_color_map": ("sheen", "sheenColor"),
    "sheen_roughness_map": ("sheen", "sheenRoughness"),
    "transmission_map": ("transmission", "transmission"),
    "thickness_map": ("volume", "thickness"),
    "iridescence_map": ("iridescence", "iridescence"),
    "iridescence_thickness_map": ("iridescence", "iridescenceThickness"),
    "anisotropy_map": ("anisotropy", "anisotropy"),
}
BESIDE = {
    "normal_map": {"normal_scale": 3},
    "clearcoat_normal_map": {"clearcoat_normal_scale": 3},
    "occlusion_map": {"occlusion_strength": 0.25},
}


@pytest.mark.parametrize("field", MAPS)
def test_each_map_sets_its_own_field(material, field):
    part, name = FIELDS_OF_MAPS[field]
    changed = changes(material(part, {f"{name}Texture": {"index": 0, "scale": 3, "strength": 0.25}}), material(part))
    assert changed.pop(field).image[0, 0, :3].tolist() == w.RED
    assert changed == BESIDE.get(field, {})


@pytest.mark.parametrize(
    ("part", "name", "factor", "field", "held"),
    [
        ("", "emissive", [1, 1, 1], "emissive", (0, 0, 0)),
        ("pbrMetallicRoughness", "metallicRoughness", 1, "metallic", 0),
        ("transmission", "transmission", 1, "transmission", 0),
        ("pbrSpecularGlossiness", "specularGlossiness", 1, "specular_color", (0.221,) * 3),
    ],
)
def test_a_missing_map_does_not_leave_its_factor_everywhere(material, part, name, factor, field, held):
    given = {f"{name}Factor": factor, f"{name}Texture": {"index": 0}}
    made = material(part, given, ["gone.png"], images=[{"uri": "gone.png"}])
    assert getattr(made, field) == pytest.approx(held, abs=1e-3)


def test_specular_glossiness_materials_share_their_texture(opened):
    model, use = w.Gltf().textured(), {"index": 0}
    parts = ({"diffuseTexture": use, "specularGlossinessTexture": use, "glossinessFactor": n / 9} for n in range(9))
    model.json["materials"] = [holding("pbrSpecularGlossiness", part) for part in parts]
    model.mesh["primitives"] = [model.primitive | {"material": index} for index in range(9)]
    made = [mesh.material for mesh in w.meshes(opened("a.glb", model.binary()))]
    assert len({texture.picture for each in made for texture in (each.texture, each.specular_glossiness_map)}) == 1


def test_maps_read_two_sets_of_coordinates_and_no_more(opened):
    others = {"normalTexture": {"index": 0, "texCoord": 0}, "emissiveTexture": {"index": 0, "texCoord": 1}}
    model = w.Gltf().textured(material=others, extensions={"KHR_texture_transform": {"texCoord": 2}})
    model.attributes["TEXCOORD_2"] = model.accessor(np.full((4, 2), 0.25, np.float32))
    (mesh,) = w.meshes(opened("a.glb", model.binary(), warns=["third set"]))
    assert (mesh.material.texture.uv_set, mesh.material.normal_map.uv_set, mesh.material.emissive_map) == (0, 1, None)
    assert (mesh.uv[0].tolist(), mesh.uv2[0].tolist()) == ([0.25, 0.75], [0, 0])


def test_a_required_extension_of_the_look_does_not_refuse_the_model(material):
    assert material("sheen", extensionsRequired=["KHR_materials_sheen", "KHR_lights_punctual", "KHR_xmp_json_ld"])
    assert material(warns=["without 'KHR_materials_dispersion'"], extensionsRequired=["KHR_materials_dispersion"])


def test_ktx2_textures_are_one_warning_unless_there_is_a_fallback(material):
    packed = {"extensions": {"KHR_texture_basisu": {"source": 0}}}
    maps = {"normalTexture": {"index": 0}, "occlusionTexture": {"index": 1}}
    required = {"extensionsRequired": ["KHR_texture_basisu"]}
    assert material("", maps, ["KTX2"], textures=[packed] * 2, **required).normal_map is None
    assert material("", maps, textures=[packed | {"source": 0}] * 2).normal_map


def test_a_variant_is_chosen_by_its_name(opened):
    variants = {"variants": [{"name": "Beach"}, {"name": "street"}, {"name": "bare"}]}
    model = w.Gltf(extensions={"KHR_materials_variants": variants}).painted(name="usual")
    model.json["materials"] += [{"name": "sand"}, {"name": "tar"}]
    mappings = [{"material": 2, "variants": [1]}, {"material": 1, "variants": [0]}]
    model.primitive["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    for variant, name in {None: "usual", "beach": "sand", "street": "tar", "bare": "usual"}.items():
        scene = opened("a.glb", model.binary(), variant=variant)
        assert (scene.variants, w.meshes(scene)[0].material.name) == (["Beach", "street", "bare"], name)
    with pytest.raises(raster.FormatError, match="no variant 'snow', only 'Beach', 'street', 'bare'"):
        opened("a.glb", model.binary(), variant="snow")
    assert opened("a.glb", w.Gltf().binary(), variant="snow").variants == []


def test_stored_tangents_are_kept_where_a_material_needs_them(opened):
    model = w.Gltf().textured()
    model.attributes |= {"NORMAL": model.accessor([[0, 0, 1]] * 4), "TANGENT": model.accessor([[0, 1, 0, -1]] * 4)}
    assert w.meshes(opened("a.glb", model.binary()))[0].tangents is None
    for needs in ({"normalTexture": {"index": 0}}, holding("anisotropy", {"anisotropyStrength": 1})):
        assert w.meshes(opened("a.glb", model.painted(**needs).binary()))[0].tangents[0].tolist() == [0, 1, 0, -1]


@pytest.fixture
def lights(opened):
    def placed(light, **more):
        model = w.Gltf(extensions={"KHR_lights_punctual": {"lights": [light]}})
        model.node |= {"translation": [1, 2, 3], "extensions": {"KHR_lights_punctual": {"light": 0}}}
        return opened("a.glb", model.binary(), **more).flat().lights

    return placed


def test_each_kind_of_light_rides_on_its_node(lights):
    (sun,) = lights({"type": "directional", "color": LINEAR, "intensity": 2 * math.pi})
    assert (sun.direction, sun.intensity, sun.color) == ((0, 0, 1), 2, pytest.approx(SRGB, abs=1e-3))
    assert lights({"type": "point", "intensity": math.pi}) == (raster.Light(position=(1, 2, 3), fades=True),)
    (spot,) = lights({"type": "spot", "range": 5, "spot": {"innerConeAngle": math.pi / 6}})
    assert (spot.aim, spot.range, spot.cone) == ((0, 0, -1), 5, pytest.approx((30, 45)))


@pytest.mark.parametrize("light", [{}, {"type": "area"}, {"type": "point", "intensity": -1}])
def test_a_light_that_cannot_be_is_left_out(lights, light):
    assert lights(light, warns=["the light '0' is left out"]) == ()


def test_a_texture_with_no_image_of_a_known_kind_is_named(material):
    unknown = [{"extensions": {"EXT_texture_other": {"source": 0}}}]
    assert not material("", {"normalTexture": {"index": 0}}, ["only 'EXT_texture_other'"], textures=unknown).normal_map


def test_an_image_may_be_a_side_file(opened):
    model = w.Gltf().textured({"uri": "my%20tiles.png"})
    assert w.meshes(opened("a.glb", model.binary(), {"my tiles.png": w.image()}))[0].material.texture
