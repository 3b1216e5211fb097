import pytest

from tests.raster.formats import writers as w
from tests.raster.formats.samples import SAMPLES

MOVED = 'transform="0 1 0 -1 0 0 0 0 1 5 0 0"'


def test_items_share_their_object_and_keep_its_name(opened):
    model = w.threemf_model(w.threemf_object(1, 'name="lid"'), f'<item objectid="1"/><item objectid="1" {MOVED}/>')
    scene = opened("a.3mf", w.threemf(model))
    assert (w.paths(scene), len(w.meshes(scene)), scene.up.tolist()) == (["lid", "lid_2"], 1, [0, 0, 1])
    assert scene.bounds().tolist() == [[0, 0, 0], [5, 1, 0]]


def test_a_slicers_project_with_names_and_a_modifier(opened):
    uses = "".join(f'<component p:path="/3D/Objects/Part%201.model" objectid="{number}"/>' for number in (1, 2))
    main = w.threemf_model(f'<object id="3"><components>{uses}</components></object>', '<item objectid="3"/>')
    parts = '<part id="1"><metadata key="name" value="hull"/></part><part id="2" subtype="modifier_part"/>'
    members = {
        "3D/Objects/part 1.model": w.threemf_model(w.threemf_object(1) + w.threemf_object(2), ""),
        "Metadata/model_settings.config": f'<c><object id="3"><metadata key="name" value="boat"/>{parts}</object></c>',
    }
    scene = opened("a.3mf", w.threemf(main, members))
    assert (w.paths(scene)[0], scene.summary().objects) == ("boat/hull", 1)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace('"', "'"),
        lambda text: text.replace('x="1" y="0" z="0"/>', 'z = "0"\r\n y="0" x=" 1,0 "></vertex>'),
        lambda text: text.replace("<vertices>", '<vertices><!-- <vertex x="9" y="9" z="9"/> -->'),
        lambda text: text.replace("<vert", "<m:vert").replace("</vert", "</m:vert"),
        lambda text: text.replace("<vertices>", '<vertices note="">'),
        lambda text: text.encode("utf-16"),
    ],
)
def test_however_the_xml_is_spelled(opened, respell):
    summary = opened("a.3mf", w.threemf(respell(w.threemf_model()))).summary()
    assert (summary.area, summary.bounds.tolist()) == (1, [[0, 0, 0], [1, 1, 0]])


def test_materials_colours_and_textures(opened):
    base, colored, mapped, layered = w.meshes(opened("a.3mf", SAMPLES["3mf"][0]))
    assert (base.material.name, base.material.color) == ("red", (1, 0, 0, 1))
    assert colored.colors[colored.faces[0]].tolist() == [[*w.GREEN, 255], [*w.BLUE, 128], [*w.BLUE, 128]]
    assert mapped.uv[mapped.faces[0]].tolist() == [[0, 0], [1, 1], [0, 0]]
    assert mapped.material.texture.wrap == ("clamp", "repeat")
    assert layered.face_colors.tolist() == [[*w.BLUE, 128]]


def test_what_cannot_be_read_is_named(refusal):
    lattice = 'xmlns:b="http://schemas.microsoft.com/3dmanufacturing/beamlattice/2017/02" requiredextensions="b"'
    cycle = '<object id="1"><components><component objectid="1"/></components></object>'
    faults = {
        "beamlattice": w.threemf_model(attributes=lattice),
        "no object '7'": w.threemf_model(build='<item objectid="7"/>'),
        "has no 'gone.model'": w.threemf_model(build='<item objectid="1" p:path="/gone.model"/>'),
        "vertex 1 needs a number": w.threemf_model().replace('x="1"', 'x="one"'),
        "cut short": w.threemf_model()[:400],
        "contains itself": w.threemf_model(cycle),
    }
    for words, model in faults.items():
        assert words in refusal("a.3mf", w.threemf(model))
    assert "no 3D model" in refusal("a.3mf", w.archive({"a.gcode": "G1"}))


def test_an_object_and_a_group_may_share_an_id(opened, refusal):
    paint = '<basematerials id="1"><base name="red" displaycolor="#FF0000"/></basematerials>'
    model = w.threemf_model(w.threemf_object(1, 'pid="1" pindex=""') + paint)
    assert w.meshes(opened("a.3mf", w.threemf(model)))[0].material.color == (1, 0, 0, 1)
    assert "#RRGGBB or #RRGGBBAA, not 'red'" in refusal("a.3mf", w.threemf(model.replace("#FF0000", "red")))


def test_a_group_whose_texture_is_not_there_is_one_warning(opened):
    group = '<m:texture2dgroup id="8" texid="7"><m:tex2coord u="0" v="0"/></m:texture2dgroup>'
    model = w.threemf_model(group + w.threemf_object(1, 'pid="8" pindex="0"'))
    assert opened("a.3mf", w.threemf(model), warns=["missing"]).summary().area == 1


def test_an_object_with_no_id(refusal):
    model = w.threemf_model(w.threemf_object().replace('id="1"', ""), '<item objectid=""/>')
    assert "<object> on line 3: 'id' is missing" in refusal("a.3mf", w.threemf(model))


BAMBU = {"Metadata/project_settings.config": '{"filament_colour": ["#FF0000", "#00FF00FF", "#0000FF", "#FFFFFF"]}'}
PRUSA = {"Metadata/Slic3r_PE.config": '; extruder_colour = "";#00FF00\r\n; filament_colour = #FF0000;#111111\r\n'}


def extruder(number):
    return f'<metadata key="extruder" value="{number}"/>'


def part_colors(scene):
    tree = scene.flat().tree
    return [[255 * part for part in tree.meshes[mesh].material.color[:3]] for mesh in tree.mesh]


def test_a_part_takes_its_own_filament_or_its_objects_or_the_first(opened):
    uses = "".join(f'<component objectid="{number}"/>' for number in (1, 2))
    objects = w.threemf_object(1) + w.threemf_object(2) + f'<object id="3"><components>{uses}</components></object>'
    model = w.threemf_model(objects, '<item objectid="3"/><item objectid="1"/><item objectid="2"/>')
    parts = f'<part id="1">{extruder(3)}</part><part id="2">{extruder(0)}</part>'
    notes = f'<c><object id="3">{extruder(2)}{parts}</object><object id="2">{extruder(9)}</object></c>'
    scene = opened("a.3mf", w.threemf(model, BAMBU | {"Metadata/model_settings.config": notes}))
    assert part_colors(scene) == [w.BLUE, w.GREEN, w.RED, w.RED]


def test_prusaslicers_extruders(opened):
    volumes = "".join(f'<volume firstid="{n}" lastid="{n}">{extruder(2 - n)}</volume>' for n in (0, 1))
    notes = {"Metadata/Slic3r_PE_model.config": f'<c><object id="1">{volumes}</object></c>'}
    assert part_colors(opened("a.3mf", w.threemf(None, PRUSA | notes))) == [w.GREEN, w.RED]


@pytest.mark.parametrize(
    ("stroke", "color"),
    [
        ('paint_color="8"', w.GREEN),
        ('paint_color="0C"', w.BLUE),
        ('paint_color="1C"', w.WHITE),
        ('paint_color="9C"', w.RED),
        ('p:mmu_segmentation="0C880C0C33"', w.BLUE),
        ('paint_color="880C82"', w.GREEN),
    ],
)
def test_a_painted_triangle_takes_the_filament_on_most_of_it(opened, stroke, color):
    (mesh,) = w.meshes(opened("a.3mf", w.threemf(w.threemf_model(w.threemf_object(second=stroke)), BAMBU)))
    assert mesh.face_colors[:, :3].tolist() == [w.RED, color]


def test_damaged_project_settings_are_a_warning(opened):
    opened("a.3mf", w.threemf(None, {"Metadata/project_settings.config": "[1"}), warns=["filaments are left out"])


@pytest.mark.parametrize(("unit", "metres"), [("", 0.001), ('unit="inch"', 0.0254), ('unit="ell"', None)])
def test_the_unit(opened, unit, metres):
    assert opened("a.3mf", w.threemf(w.threemf_model(attributes=unit))).metres_per_unit == metres


def dressed(opened, group, first="", members=(), **more):
    model = w.threemf_model(group + w.threemf_object(1, 'pid="8" pindex="0"', first))
    return w.meshes(opened("a.3mf", w.threemf(model, members), **more))[0]


@pytest.mark.parametrize(("code", "alpha"), [("#FF000033", 0.2), ("#FF000000", 1)])
def test_a_base_materials_alpha(opened, code, alpha):
    bases = f'<basematerials id="8"><base displaycolor="{code}"/><base displaycolor="#FFFFFF"/></basematerials>'
    assert dressed(opened, bases).material.color == (1, 0, 0, alpha)


def test_a_corner_has_each_of_its_triangles_colours(opened):
    colors = '<m:colorgroup id="8"><m:color color="#FF0000"/><m:color color="#0000FF"/></m:colorgroup>'
    mesh = dressed(opened, colors, 'p1="1" p2="1" p3="0"')
    assert mesh.colors[mesh.faces, :3].tolist() == [[w.BLUE, w.BLUE, w.RED], [w.RED] * 3]
    assert dressed(opened, colors, 'p1="2"', warns=["some are missing"]).colors is None
    assert dressed(opened, "").colors is None


def test_a_textures_settings(opened):
    group = '<m:texture2d id="7" path="/3D/a.png" filter="nearest"/>'
    group += '<m:texture2dgroup id="8" texid="7"><m:tex2coord u="0" v="0"/></m:texture2dgroup>'
    made = dressed(opened, group, members={"3D/a.png": w.image()}).material
    assert (made.name, made.texture.nearest, made.alpha_mode) == ("a.png", True, "opaque")
    assert dressed(opened, group, members={"3D/a.png": "?"}, warns=["damaged"]).material.texture is None


def test_a_filament_with_no_colour_is_plain(opened):
    members = {"Metadata/project_settings.config": '{"filament_colour": ["", "#00FF00"]}'}
    assert w.meshes(opened("a.3mf", w.threemf(None, members)))[0].material.name == "default"
