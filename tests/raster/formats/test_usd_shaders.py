"""USD materials that have no preview surface: MaterialX's shaders, and Omniverse's."""

import pytest

from tests.raster.formats import writers as w
from tests.raster.formats.usd_writer import mesh, stage

pytest.importorskip("pxr")
PART = mesh(
    """rel material:binding = </paint>
    texCoord2f[] primvars:st = [(0,0), (1,0), (1,1), (0,1)] (interpolation = "vertex")"""
)
OMNI = """uniform token info:implementationSource = "sourceAsset"
    uniform asset info:mdl:sourceAsset = @OmniPBR.mdl@
    uniform token info:mdl:sourceAsset:subIdentifier = "OmniPBR\""""


def shader(name, kind, *inputs):
    identity = OMNI if kind == "OmniPBR" else f'uniform token info:id = "{kind}"'
    return "\n".join([f'def Shader "{name}" {{', identity, *inputs, "token outputs:out", "}"])


@pytest.fixture
def painted(opened):
    def paint(kind, *inputs, more=(), image=((w.RED, w.GREEN), (w.BLUE, w.WHITE))):
        output = f"token outputs:{'mdl' if kind == 'OmniPBR' else 'mtlx'}:surface.connect = </paint/s.outputs:out>"
        material = "\n".join(['def Material "paint" {', output, shader("s", kind, *inputs), *more, "}"])
        return opened("a.usda", stage(PART, material), {"a.png": w.image(image)})

    return paint


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("ND_standard_surface_surfaceshader", "base_color metalness specular_roughness emission_color"),
        ("ND_open_pbr_surface_surfaceshader", "base_color base_metalness specular_roughness emission_color"),
        ("ND_gltf_pbr_surfaceshader", "base_color metallic roughness unused"),
        ("OmniPBR", "diffuse_color_constant metallic_constant reflection_roughness_constant emissive_color"),
    ],
)
def test_values_and_no_glow_unless_it_is_switched_on(painted, kind, names):
    color, metal, rough, glow = (f"inputs:{name}" for name in names.split())
    inputs = f"color3f {color} = (1, 0.2159, 0)", f"float {metal} = 0.25", f"float {rough} = 0.75"
    material = w.meshes(painted(kind, *inputs, f"color3f {glow} = (1, 1, 1)"))[0].material
    assert material.color == pytest.approx((1, 128 / 255, 0, 1), abs=1e-3)
    assert (material.metallic, material.roughness, tuple(material.emissive)) == (0.25, 0.75, (0, 0, 0))


def test_pictures(painted, seen):
    image = shader("map", "ND_image_color3", "asset inputs:file = @a.png@")
    wired = painted("ND_standard_surface", "color3f inputs:base_color.connect = </paint/map.outputs:out>", more=[image])
    for scene in (wired, painted("OmniPBR", "asset inputs:diffuse_texture = @a.png@")):
        assert seen(scene, *w.QUARTERS) == [list(each[:3]) for each in (w.RED, w.GREEN, w.BLUE, w.WHITE)]


def test_a_channel_is_picked_on_the_way(painted):
    more = (
        shader("map", "ND_tiledimage_color3", "asset inputs:file = @a.png@", "float2 inputs:uvtiling = (2, 3)"),
        shader(
            "z", "ND_extract_color3", "color3f inputs:in.connect = </paint/map.outputs:out>", "int inputs:index = 2"
        ),
    )
    wire = "float inputs:specular_roughness.connect = </paint/z.outputs:out>"
    scene = painted("ND_open_pbr_surface", wire, more=more, image=(((10, 20, 30),),))
    texture = w.meshes(scene)[0].material.metallic_roughness_map
    assert texture.picture.decode()[0, 0, 1] == 30 and texture.transform.tolist() == [[2, 0, 0], [0, 3, 0]]
