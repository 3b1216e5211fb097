"""For each reader, sound files that between them use most of its format, and ways to damage them."""

import io
import re
import struct
import zipfile

import numpy as np

from tests.raster.formats import fbx_writer, scan_samples
from tests.raster.formats import writers as w

_MTL = """newmtl red paint\nKd 1 0 0\nKs .5 .5 .5\nNs 30\nd 0.5\nillum 2\nKe 0 0 .1
newmtl tiles\nmap_Kd -s 2 2 1 -o .5 0 0 -clamp on four.png\nmap_d four.png\nbump -bm 1 four.png\nPr .5\nPm 1\nTr 0
"""
_OBJ = """# two parts\nmtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv .5 .2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvn 0 0 1
o first\ng top\nusemtl red paint\ns 1\nf 1 2 3\nf 1//1 3//1 \\\n4//1\nf 1 5 2 3 4
o second\nusemtl tiles\nf 1/1/1 2/2/1 3/3/1 4/1/1\nf -1/-1 -2/-2 -3/-3\nl 1 2 3\np 4 5
"""
SIDE_FILES = {"a.mtl": _MTL.encode(), "four.png": w.image(), "a.dat": b"3\n0 0 0\n1 0 0\n0 1 0\n1\n3 0 1 2\n1 0 0\n"}

_SCENE = """version 1 up 0 0 1 look shadows on
light sun directional 1 2 3 1 1 1 intensity .5   light lamp point 0 3 0 1 .5 .5
cube a 1 0 0 size 1 2 3 bevel .1   sphere b 0 1 0 sides 8 glass .5 translate 2 0 0  # a comment
torus c as "a ring" 0 0 1 sides 6 thickness .2   lathe d 1 1 0 sides 5 profile 0 0 1 0 0 1
prism e 0 1 1 metal .3 outline 0 0 1 0 0 1   mesh m a.dat .5 .5 .5   cone f 1 1 1   cylinder g 0 0 0
group ring rotate 30 0 1 0 repeat 3 translate 3 0 0 scale 1 2 1 a b
group all matrix 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ring c d e f g m lamp
edit all -> m translate 1 2 3 hidden
window w size 64 48 lookat 9 9 9 0 0 0 0 0 1 perspective 30 1 50 all
"""


def _plies():
    rows = [[*point, 0, 0, 1, 255, 9, 0, *point[:2]] for point in w.SQUARE.tolist()]
    vertices = ("vertex", f"{w.XYZ}, float nx, float ny, float nz, {w.RGB}, float s, float t", rows)
    ragged = [[[0, 1, 2], [0, 0, 1, 0, 1, 1], 0, 9, 9, 9], [[0, 1, 2, 3], [], 1, 0, 255, 0]]
    faces = ("face", f"{w.CORNERS}, list uchar float texcoord, int texnumber, {w.RGB}", ragged)
    strips = ("tristrips", "list int int vertex_indices", [[[0, 1, 3, 2, -1, 0, 1, 2]]])
    edges = ("edge", "int vertex1, int vertex2", [[0, 1], [1, 2]])
    textures = "comment TextureFile four.png\ncomment TextureFile four.png"
    return [
        *(w.ply(order, vertices, faces, strips, comment=textures) for order in ("", "<")),
        w.ply(">", w.PLY_VERTICES, w.PLY_FACES),
        w.ply("", w.PLY_VERTICES, edges),
    ]


def _gltfs():
    placed = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}
    maps = {name: {"index": 0} for name in ("normalTexture", "occlusionTexture", "emissiveTexture")}
    dressed = w.Gltf(samplers=[{"wrapS": 33071}], cameras=[{"perspective": {"yfov": 0.7}}])
    dressed.textured(material={**maps, "alphaMode": "MASK", "emissiveFactor": [1, 0, 0]}, extensions=placed)
    dressed.json["textures"][0]["sampler"] = 0
    dressed.attributes |= {"NORMAL": dressed.accessor([[0, 0, 1]] * 4), "COLOR_0": dressed.accessor([w.RED] * 4, "B")}
    dressed.node |= {"children": [1, 2], "rotation": [0, 0, 0, 1], "scale": [1, 2, 1]}
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    dressed.json["nodes"] += [{"camera": 0, "matrix": np.eye(4).ravel().tolist()}, {"mesh": 0, "extensions": copies}]

    posed = w.Gltf().painted(extensions={"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1]}})
    posed.attributes["JOINTS_0"] = posed.accessor(np.zeros((4, 4)), "B")
    posed.attributes["WEIGHTS_0"] = posed.accessor([[1, 0, 0, 0]] * 4)
    sparse = {"count": 1, "indices": {"bufferView": 1, "componentType": 5123}, "values": {"bufferView": 0}}
    posed.primitive["targets"], posed.mesh["weights"] = [{"POSITION": posed.accessor(w.SQUARE, sparse=sparse)}], [0.5]
    posed.mesh["primitives"] += [{"attributes": {"POSITION": 0}, "mode": mode} for mode in (0, 2, 5, 6)]
    posed.json["skins"] = [{"joints": [1], "inverseBindMatrices": posed.accessor([np.eye(4).ravel()])}]
    posed.node |= {"skin": 0, "children": [1]}
    posed.json["nodes"].append({"translation": [1, 0, 0]})
    return [dressed.binary(), posed.binary(), w.Gltf().textured({"uri": "four.png"}).text(), w.Gltf().draco().binary()]


def _threemfs():
    groups = """<basematerials id="5"><base name="red" displaycolor="#FF0000"/></basematerials>
<m:colorgroup id="6"><m:color color="#00FF00"/><m:color color="#0000FF80"/></m:colorgroup>
<m:texture2d id="7" path="/3D/four.png" tilestyleu="clamp"/>
<m:texture2dgroup id="8" texid="7"><m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="1"/></m:texture2dgroup>
<m:multiproperties id="9" pids="5 6"><m:multi pindices="0 1"/></m:multiproperties>"""
    painted = groups + w.threemf_object(1, 'name="a" pid="5" pindex="0"', 'pid="6" p1="0" p2="1" p3="1"')
    painted += w.threemf_object(2, "", 'pid="8" p1="0" p2="1" p3="0"', 'pid="9" p1="0"')
    component = '<component p:path="/3D/part.model" objectid="1" transform="1 0 0 0 1 0 0 0 1 2 0 0"/>'
    project = f'<object id="1"><components>{component}</components></object>{w.threemf_object(2)}'
    volumes = '<volume firstid="0" lastid="0"/><volume firstid="1" lastid="1"><metadata key="name" value="b"/></volume>'
    settings = f'<config><object id="1"><part id="1" subtype="normal_part"/></object><object id="2">{volumes}</object>'
    members = {"3D/part.model": w.threemf_model(), "Metadata/model_settings.config": f"{settings}</config>"}
    both = '<item objectid="1"/><item objectid="2" transform="1 0 0 0 1 0 0 0 1 0 2 0"/>'
    return [
        w.threemf(w.threemf_model(painted, both), {"3D/four.png": w.image()}),
        w.threemf(w.threemf_model(project, both, 'requiredextensions="p"'), members),
    ]


def _colladas():
    kinds = f"""<polylist count="1">{w.VERTEX}<vcount>4</vcount><p>0 1 2 3</p></polylist>
<polygons count="2">{w.VERTEX}<p>0 1 2</p><ph><p>0 1 2 3</p><h>0 1 2</h></ph></polygons>
<tristrips>{w.VERTEX}<p>0 1 3 2</p></tristrips><trifans>{w.VERTEX}<p>0 1 2 3</p></trifans>
<lines count="1">{w.VERTEX}<p>0 1</p></lines><linestrips>{w.VERTEX}<p>0 1 2</p></linestrips>"""
    shader = """<blinn><diffuse><color>1 0 0 1</color></diffuse><shininess><float>20</float></shininess>
<transparent opaque="RGB_ZERO"><color>.5 .5 .5 1</color></transparent></blinn>"""
    more = f"""<asset><contributor><authoring_tool>SketchUp</authoring_tool></contributor>
<up_axis>Z_UP</up_axis></asset>
<library_cameras><camera id="eye"><optics><technique_common><perspective><xfov>40</xfov></perspective>
</technique_common></optics></camera></library_cameras>{w.collada_skin()}
<library_nodes><node id="shared"><scale>1 2 1</scale>{w.INSTANCE}</node></library_nodes>{w.collada_paint(shader)}"""
    nodes = f"""<node><translate>1 0 0</translate><rotate>0 0 1 90</rotate><instance_node url="#shared"/>
<node><lookat>0 0 5 0 0 0 0 1 0</lookat><instance_camera url="#eye"/></node></node>
<node><matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>{w.SKELETON}</node>"""
    return [w.collada(more=w.collada_texture("four.png")), w.collada(w.TRIANGLES + kinds, nodes, more)]


_BY_SUFFIX = {
    "dat": [
        "4 vertices\n0 0 0\n2 0 0\n.5 .5 0\n0 2 0\n2\n4\n0 1 2 3\n1 0 0\n3\n0 1 2\n0 255 0\nthe end\n",
        "c\n1\n1\n3\n0 0 0 0 0 1\n1 0 0 0 0 1\n1 1 0 0 0 0\n0 1 0\nEND.\n",
    ],
    "asc": ["triangle\n0 0 0 0 0 1 0 0\n1 0 0 0 0 1 1 0\n1 1 0 0 0 1 1 1\n" * 2],
    "obj": [_OBJ, "v 0 0 0 1 0 0\nv 1e0 0 0 0 1 0\nv 1 1 0 0 0 1\nf 1 2 3\n", "v 0 0 0\nvn 0 0 1\n"],
    "mtl": [_MTL],
    "stl": [w.text_stl() + w.text_stl(name="b"), w.binary_stl(header=b"solid COLOR=abcd", attributes=[31, 0x8000])],
    "ply": _plies(),
    "off": [
        "OFF\n# a square\n4 3 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2 255 0 0\n4 0 1 2 3\n2 0 1\n",
        "STCNOFF 3 1 3\n0 0 0 0 0 1 1 0 0 1 0 0\n1 0 0 0 0 1 0 1 0 1 1 0\n1 1 0 0 0 1 0 0 1 1 1 1\n3 0 1 2\n",
    ],
    "xyz": [
        "A scan\nX,Y,Z,R,G,B\n0,0,0,255,0,0\n1.5,0,0,0,255,0\n1,1,1e-3,0,0,255\n",
        "3\n0;0,5;0;0,6;0,8;0;9;9;9\n1;0;0;0;0;1;9;9;200\n1;1;0;0;0;-1;9;9;9\n",
    ],
    "glb": _gltfs(),
    "3mf": _threemfs(),
    "dae": _colladas(),
    "fbx": [fbx_writer.sample(w.image(zoom=1), **form) for form in fbx_writer.FORMS.values()]
    + [bytes(fbx_writer.tube({"binary": False})), fbx_writer.assembly(24), fbx_writer.assembly(24, binary=False)],
    "scene": [_SCENE],
    **scan_samples.BY_SUFFIX,
}
SAMPLES = {kind: [x.encode() if isinstance(x, str) else x for x in files] for kind, files in _BY_SUFFIX.items()}

_ODD_VALUES = b"0 -1 1 2 3 7 0.5 255 65536 2147483648 99999999999999999999 1e308 1e-320 1e999 nan NaN x".split()
_ODD_VALUES += [b"", b"null", b"true", b"[]", b"{}", b'""', b"[[0]]", b"\x1b[2J"]
_TOKENS = (rb"-?\d+\.?\d*", rb"\w+", rb'"[^"]*"', rb"[^\n]*\n", rb"<[^<>]*>", rb"\[[^][]*\]|\{[^{}]*\}", rb"(?s).")


def damaged(data, rng, damage=None):
    """One seeded change. Inside a container it is usually made to a member, so that the checksums do not stop it."""
    damage = damage or (lambda part: _changed(part, rng))
    if data[:4] == b"glTF" and len(data) > 20 and rng.random() < 0.9:
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        text, binary = data[20:end], data[end + 8 :]
        return w.glb(damage(text), binary) if rng.random() < 0.8 else w.glb(text, damage(binary))
    if data[:8] == b"ASTM-E57" and rng.random() < 0.95:
        return scan_samples.damaged_e57(data, damage)
    if (members := _members(data)) and rng.random() < 0.9:
        (name,) = rng.choices(list(members), [1 + 4 * name.endswith(".model") for name in members])
        return w.archive(members | {name: damage(members[name])})
    return damage(data)


def _members(data):
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            return {name: packed.read(name) for name in packed.namelist()}
    except Exception:  # An archive that is damaged already.
        return {}


def _changed(data, rng):
    """A number, a word, a line or a byte is replaced, dropped or repeated."""
    tokens = list(re.finditer(rng.choice(_TOKENS[:1] * 3 + _TOKENS), data))
    if not tokens:
        return data[: rng.randint(0, len(data))]
    old = rng.choice(tokens)
    choices = [rng.choice(_ODD_VALUES), rng.choice(tokens)[0], b"", old[0] * 2, rng.randbytes(len(old[0]))]
    return data[: old.start()] + rng.choices(choices, (4, 3, 1, 1, 1))[0] + data[old.end() :]
