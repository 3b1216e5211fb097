"""FBX: materials and textures."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.raster.formats.fbx_writer import FORMS, SQUARE, File, layer, sample

RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]
UV = layer("UV", SQUARE[:, :2], name="first")


def png(*rows):
    Image.fromarray(np.array(rows, np.uint8)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def textured(file, material, drives, name, **properties):
    return file.add("Texture", name, "", ("RelativeFilename", name), into=material, drives=drives, **properties)


def painted(*layers, creator="", **properties):
    model, _ = (file := File(creator=creator)).mesh(records=layers or [UV])
    return file, file.add("Material", "paint", into=model, **properties)


@pytest.fixture
def material_of(opened):
    return lambda file, **more: opened("a.fbx", bytes(file), **more).find("part").mesh.material


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_embedded_textures(opened, seen, form):
    assert seen(opened("a.fbx", sample(png([BLUE]), **form)), (0.5, 0.5)) == [BLUE]


def test_materials_by_face(opened, seen):
    file = File()
    points = np.vstack([SQUARE + np.array([x, 0, 0]) for x in range(3)])
    model, _ = file.mesh("part", points, np.arange(12).reshape(3, 4), [layer("Material", [1, 0, 7], "ByPolygon")])
    for name, color in {"red": (1, 0, 0), "green": (0, 1, 0)}.items():
        file.add("Material", name, into=model, DiffuseColor=color)
    assert seen(opened("a.fbx", bytes(file)), (0.5, 0.5), (1.5, 0.5), (2.5, 0.5)) == [GREEN, RED, RED]


@pytest.mark.parametrize(
    ("properties", "color"),
    [
        ({"DiffuseFactor": 0.5}, (0.5, 0.25, 0, 1)),
        ({"TransparentColor": (1, 1, 1), "TransparencyFactor": 0.25}, (1, 0.5, 0, 0.75)),
        ({"TransparentColor": (0, 0, 0), "TransparencyFactor": 1}, (1, 0.5, 0, 1)),
        ({"TransparentColor": (1, 1, 1), "TransparencyFactor": 1}, (1, 0.5, 0, 1)),
        ({"TransparentColor": (1, 1, 1), "TransparencyFactor": 0.9, "Opacity": 0.5}, (1, 0.5, 0, 0.5)),
    ],
)
def test_colour_and_opacity_as_exporters_write_them(material_of, properties, color):
    assert material_of(painted(DiffuseColor=(1, 0.5, 0), **properties)[0]).color == color


def test_lambert_has_no_highlight(material_of):
    assert material_of(painted(ShadingModel="Lambert")[0]).specular == 0
    assert material_of(painted(ShadingModel="Phong", Shininess=64)[0]).shininess == 64


def test_an_outside_texture_replaces_the_colour_and_follows_its_transform(opened, seen):
    file, material = painted(DiffuseColor=(0, 0, 0))
    textured(file, material, "DiffuseColor", "C:\\work\\maps\\A.PNG", Translation=(0.5, 0, 0))
    scene = opened("a.fbx", bytes(file), {"maps/a.png": png([RED] * 8 + [GREEN] * 8)})
    assert seen(scene, (0.25, 0.5), (0.75, 0.5)) == [GREEN, RED]


def test_a_texture_that_is_not_read_is_still_an_input(opened, folder):
    file, material = painted()
    textured(file, material, "SpecularColor", "a.png")
    assert folder / "a.png" in opened("a.fbx", bytes(file), {"a.png": png([RED])}).files


def test_a_damaged_embedded_texture_is_left_out(opened):
    opened("a.fbx", sample(b"no image", binary=False).replace(b'="', b'"'), warns=["'a.png' is left out"])


def test_a_texture_outside_the_folder_is_not_read(material_of):
    file, material = painted(DiffuseColor=(0, 0, 0))
    textured(file, material, "DiffuseColor", "../secret.png")
    made = material_of(file, side={"../secret.png": png([RED])}, warns=["outside"])
    assert made.texture is None and min(made.color) > 0.5


def test_a_layered_texture_on_a_later_set_of_coordinates(opened, seen):
    sets = [layer("UV", [(u, 0.5)], "AllSame", number=n, name=f"set{n}") for n, u in enumerate((0.25, 0.25, 0.75))]
    file, material = painted(*sets)
    textured(file, file.add("LayeredTexture", "", into=material, drives="DiffuseColor"), None, "a.png", UVSet="set2")
    assert seen(opened("a.fbx", bytes(file), {"a.png": png([RED, GREEN])}), (0.5, 0.5)) == [GREEN]


def test_vertex_colours_stand_in_for_a_plain_materials_but_not_for_a_texture(opened, seen):
    file, material = painted(UV, layer("Color", [(0, 1, 0, 0)], "AllSame"), DiffuseColor=(1, 0, 0))
    assert seen(opened("a.fbx", bytes(file)), (0.5, 0.5)) == [GREEN]
    textured(file, material, "DiffuseColor", "a.png")
    assert seen(opened("a.fbx", bytes(file), {"a.png": png([BLUE])}), (0.5, 0.5)) == [BLUE]


def test_an_opacity_map_cuts_out(opened, seen):
    file, material = painted(DiffuseColor=(1, 0, 0))
    textured(file, material, "TransparentColor", "a.png")
    assert seen(opened("a.fbx", bytes(file), {"a.png": png([0] * 8 + [255] * 8)}), (0.25, 0.5), (0.75, 0.5)) == [
        None,
        RED,
    ]


@pytest.mark.parametrize(("name", "is_used"), [("height.png", False), ("wall_normal.png", True)])
def test_a_bump_map_is_used_if_it_holds_normals(material_of, name, is_used):
    file, material = painted()
    textured(file, material, "Bump", name)
    assert (material_of(file, side={name: png([BLUE])}).normal_map is not None) == is_used


@pytest.mark.parametrize(
    "properties",
    [
        {"Maya|baseColor": (1, 0.428, 0), "Maya|base": 0.5, "Maya|metalness": 1, "Maya|specularRoughness": 0.25},
        {"Maya|base_color": (0.5, 0.214, 0), "Maya|metallic": 1, "Maya|roughness": 0.25},
        {
            "3dsMax|Parameters|base_color": (0.5, 0.214, 0, 1),
            "3dsMax|Parameters|metalness": 1,
            "3dsMax|Parameters|roughness": 0.75,
            "3dsMax|Parameters|roughness_inv": 1,
        },
        {
            "creator": "Blender (stable FBX IO) - 3.4.1 - 4.37.1",
            "DiffuseColor": (0.5, 0.214, 0),
            "ReflectionFactor": 1,
            "Shininess": 56.25,
        },
    ],
    ids=["Standard Surface", "Stingray", "Physical", "Blender"],
)
def test_physical_shaders(material_of, properties):
    made = material_of(painted(**properties)[0])
    assert made.color == pytest.approx((0.735, 0.5, 0, 1), abs=1e-3) and (made.metallic, made.roughness) == (1, 0.25)


def test_separate_maps_are_packed_and_gloss_is_inverted(material_of):
    inputs = {"basecolor": (1, 1, 1), "glossiness": 0.5, "useGlossiness": 1, "use_ao_map": 0}
    file, material = painted(**{f"3dsMax|main|{name}": value for name, value in inputs.items()})
    for name in ("glossiness", "metalness", "ao"):
        textured(file, material, f"3dsMax|main|{name}_map", f"{name}.png")
    made = material_of(file, side={"glossiness.png": png([55]), "metalness.png": png([70])})
    assert made.metallic_roughness_map.image[0, 0, 1:3].tolist() == [200, 70]
    assert (made.metallic, made.roughness, made.occlusion_map) == (1, 1, None)
