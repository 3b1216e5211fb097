import pytest

from raster.scene.material import PLAIN
from tests.raster.formats import writers as w

IMAGES = {
    "four": w.image(),
    "grey": w.image([[51]]),
    "clear": w.image([[[0, 0, 255, 102]]]),
}
LISTED = "".join(f'<image id="{name}"><init_from>{name}.png</init_from></image>' for name in IMAGES)
SIDE = {f"{name}.png": data for name, data in IMAGES.items()}


def mapped(channel, image, attributes="", coordinates="UV"):
    return f'<{channel} {attributes}><texture texture="{image}" texcoord="{coordinates}"/></{channel}>'


def color(channel, numbers):
    return f"<{channel}><color>{numbers}</color></{channel}>"


@pytest.fixture
def mesh(opened):
    def made(channels, shader="phong", parameters="", **parts):
        more = LISTED + w.collada_paint(f"<{shader}>{channels}</{shader}>", parameters)
        return w.meshes(opened("a.dae", w.collada(more=more, **parts), SIDE))[0]

    return made


@pytest.mark.parametrize(
    ("shader", "channels", "field", "held"),
    [
        ("phong", color("specular", ".25 0 0 1"), "specular", PLAIN.specular / 2),
        ("lambert", color("specular", "1 1 1 1"), "specular", 0),
        ("blinn", "<shininess><float>200</float></shininess>", "shininess", 200),
        ("phong", color("emission", ".1 .2 .3 1"), "emissive", (0.1, 0.2, 0.3)),
        ("phong", '<diffuse><param ref="tint"/></diffuse>', "color", (0, 0.5, 0, 1)),
        ("constant", color("emission", ".1 .2 .3 1"), "color", (0.1, 0.2, 0.3, 1)),
        ("constant", color("transparent", ".1 .2 .3 1"), "color", (0.1, 0.2, 0.3, 1)),
        ("constant", "", "unlit", True),
    ],
)
def test_each_channel(mesh, shader, channels, field, held):
    made = mesh(channels, shader, '<newparam sid="tint"><float4>0 .5 0 1</float4></newparam>').material
    assert getattr(made, field) == pytest.approx(held)


def test_a_samplers_settings(mesh):
    settings = '<instance_image url="#four"/><wrap_t>MIRROR</wrap_t><magfilter>NEAREST</magfilter>'
    parameters = f'<newparam sid="own"><sampler2D>{settings}</sampler2D></newparam>'
    texture = mesh(mapped("diffuse", "own"), parameters=parameters).material.texture
    assert (texture.wrap, texture.nearest) == (("repeat", "mirror"), True)


@pytest.mark.parametrize("diffuse", ["", color("diffuse", "0 0 0 1")])
@pytest.mark.parametrize("channel", ["emission", "ambient"])
def test_a_baked_picture_shows_where_the_diffuse_colour_is_black(mesh, diffuse, channel):
    made = mesh(mapped(channel, "four") + diffuse).material
    assert (made.color, made.texture.image[0, 0, :3].tolist()) == ((1, 1, 1, 1), w.RED)
    assert (made.unlit, made.emissive_map) == (channel == "emission", None)


def test_a_glowing_picture_adds_to_a_lit_colour(mesh):
    made = mesh(mapped("emission", "four") + color("diffuse", "0 0 .5 1")).material
    assert (made.color, made.emissive, made.unlit, made.texture) == ((0, 0, 0.5, 1), (1, 1, 1), False, None)
    assert made.emissive_map.image[0, 0, :3].tolist() == w.RED


@pytest.mark.parametrize(
    ("diffuse", "image", "mode", "factor", "texel"),
    [
        (None, "clear", "A_ONE", 1, [*w.WHITE, 102]),
        (None, "clear", "A_ZERO", 1, [*w.WHITE, 153]),
        ("four", "clear", "A_ONE", 0.5, [*w.RED, 51]),
        ("four", "clear", "A_ONE", 0, [*w.RED, 102]),
        ("four", "clear", "RGB_ONE", 1, [*w.RED, 29]),
        ("four", "grey", "A_ONE", 1, [*w.RED, 51]),
        ("four", "grey", "RGB_ZERO", 1, [*w.RED, 204]),
        ("clear", "clear", "RGB_ZERO", 1, [*w.BLUE, 102]),
    ],
)
def test_an_opacity_map(mesh, diffuse, image, mode, factor, texel):
    channels = (
        mapped("transparent", image, f'opaque="{mode}"') + f"<transparency><float>{factor}</float></transparency>"
    )
    made = mesh(channels + (mapped("diffuse", diffuse) if diffuse else color("diffuse", "1 0 0 1"))).material
    assert (made.texture.image[0, 0].tolist(), made.alpha_mode) == (texel, "blend")
    assert made.color == ((1, 1, 1, 1) if diffuse else (1, 0, 0, 1))


@pytest.mark.parametrize(("bound", "first"), [("7", [0, 0]), ("8", [5, 5]), ("9", [0, 0]), (None, [0, 0])])
def test_an_instance_chooses_each_textures_set_of_coordinates(mesh, bound, first):
    sets = "".join(f'<input semantic="TEXCOORD" source="#{name}" set="{n}"/>' for n, name in ((7, "uv"), (8, "far")))
    far = w.collada_source("far", w.SQUARE[:, :2] + 5)
    primitives = f'{far}<triangles material="coat">{w.VERTEX}{sets}<p>0 1 2</p></triangles>'
    chosen = {"GLOW": "8"} | ({"UV": bound} if bound else {})
    inputs = (
        f'<bind_vertex_input semantic="{a}" input_semantic="TEXCOORD" input_set="{b}"/>' for a, b in chosen.items()
    )
    use = w.INSTANCE.replace('"#paint"/>', f'"#paint">{"".join(inputs)}</instance_material>')
    channels = mapped("diffuse", "four") + mapped("emission", "grey", coordinates="GLOW")
    made = mesh(channels, primitives=primitives, nodes=f"<node>{use}</node>")
    read = [
        (made.uv, made.uv2)[each.uv_set][0].tolist() for each in (made.material.texture, made.material.emissive_map)
    ]
    assert read == [first, [5, 5]]


@pytest.mark.parametrize(("unit", "metres"), [("", 1), ('<unit meter="0,01"/>', 0.01), ('<unit meter="0"/>', None)])
def test_the_unit(opened, unit, metres):
    assert opened("a.dae", w.collada(more=f"<asset>{unit}</asset>")).metres_per_unit == metres


def test_an_image_is_found_through_a_sampler_and_its_surface(mesh):
    surface = '<newparam sid="surface"><surface><init_from>grey</init_from></surface></newparam>'
    for inside in ("<source>surface</source>", "<init_from>grey</init_from>", '<instance_image url="#grey"/>'):
        parameters = f'{surface}<newparam sid="own"><sampler2D>{inside}</sampler2D></newparam>'
        made = mesh(mapped("diffuse", "own"), parameters=parameters).material
        assert (made.name, made.texture.image[0, 0, 0]) == ("paint", 51)


def test_an_image_may_be_in_the_file_or_be_lost(opened):
    paint = w.collada_paint(f"<phong>{mapped('diffuse', 'own')}</phong>")
    inside = f'<image id="own"><init_from><hex>{w.image().hex()}</hex></init_from></image>'
    assert w.meshes(opened("a.dae", w.collada(more=inside + paint)))[0].material.texture.picture.size == (16, 16)
    lost = opened("a.dae", w.collada(more=paint), warns=["'own' is missing from the file's images"])
    assert w.meshes(lost)[0].material.color == PLAIN.color


def test_a_mesh_with_no_coordinates_has_no_texture(mesh):
    bare = f'<triangles material="coat">{w.VERTEX}<p>0 1 2</p></triangles>'
    assert mesh(mapped("diffuse", "four"), primitives=bare).material.texture is None


@pytest.mark.parametrize("use", ["", '<instance_effect url="#lost"/>'])
def test_a_material_with_no_effect_is_plain(opened, use):
    (made,) = w.meshes(opened("a.dae", w.collada(more=f'<material id="paint">{use}</material>')))
    assert (made.material.name, made.material.color) == ("paint", PLAIN.color)


def test_transparency_alone_is_the_opacity(mesh):
    assert mesh("<transparency><float>.25</float></transparency>").material.color[3] == 0.25


def test_sketchups_faces_that_are_back_to_back_have_one_side_each(opened):
    tool = "<asset><contributor><authoring_tool>SketchUp 8</authoring_tool></contributor></asset>"
    scene = opened("a.dae", w.collada(w.TRIANGLES * 2, more=tool + w.collada_paint("<phong/>")))
    assert [made.material.double_sided for made in w.meshes(scene)] == [False, False]
