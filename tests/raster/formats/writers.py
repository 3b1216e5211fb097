"""Small model files, written from their parts. Most hold the unit square."""

import base64
import io
import json
import struct
import zipfile

import numpy as np
from PIL import Image

from raster.scene.colormap import scale_for

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)
HALVES = np.array([[0, 1, 2], [0, 2, 3]], np.uint16)
RED, GREEN, BLUE, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]


def image(pixels=((RED, GREEN), (BLUE, WHITE)), kind="PNG", zoom=8):
    stream = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8).repeat(zoom, 0).repeat(zoom, 1)).save(stream, kind, lossless=True)
    return stream.getvalue()


def data_uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


def binary_stl(triangles=SQUARE[HALVES], header=b"", count=None, attributes=0):
    facets = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"], facets["attribute"] = triangles, attributes
    return header.ljust(80) + struct.pack("<I", len(facets) if count is None else count) + facets.tobytes()


def text_stl(triangles=SQUARE[HALVES], name="square"):
    loops = ("".join(f"  vertex {x} {y} {z}\n" for x, y, z in corners) for corners in triangles)
    facets = "".join(f"facet normal 0 0 1\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


def ply(order, *elements, comment="comment a square"):
    """`order` is "<", ">", or "" for text. An element is its name, its properties joined by commas, and its rows."""
    codes = {"uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}
    encoding = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header, body = f"ply\nformat {encoding} 1.0\n{comment}\n", b""
    for name, listed, rows in elements:
        properties = [item.split() for item in listed.split(",")]
        header += f"element {name} {len(rows)}\n" + "".join(f"property {' '.join(item)}\n" for item in properties)
        for row in rows:
            typed = []
            for item, value in zip(properties, row, strict=True):
                is_list = item[0] == "list"
                typed += [(item[1], len(value)), *((item[2], v) for v in value)] if is_list else [(item[0], value)]
            if order:
                body += b"".join(struct.pack(order + codes[kind], value) for kind, value in typed)
            else:
                body += f"{' '.join(str(value) for _, value in typed)}\n".encode()
    return f"{header}end_header\n".encode() + body


XYZ, RGB, CORNERS = "float x, float y, float z", "uchar red, uchar green, uchar blue", "list uchar int vertex_indices"
PLY_VERTICES = ("vertex", XYZ, SQUARE.tolist())
PLY_FACES = ("face", CORNERS, [[face] for face in HALVES.tolist()])


class Gltf:
    """Starts as one node that holds the square. Change `json`, `node` and `primitive`, then call `text` or `binary`."""

    def __init__(self, **top):
        self.data, self.json = b"", {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": []}
        self.attributes = {"POSITION": self.accessor(SQUARE)}
        self.primitive = {"attributes": self.attributes, "indices": self.accessor(HALVES.ravel())}
        self.node, self.mesh = {"name": "part", "mesh": 0}, {"primitives": [self.primitive]}
        self.json |= {"scenes": [{"nodes": [0]}], "nodes": [self.node], "meshes": [self.mesh], **top}

    def view(self, data, **more):
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more})
        self.data += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, values, kind=None, **more):
        values = np.asarray(values, kind or getattr(values, "dtype", np.float32))
        component = {"b": 5120, "B": 5121, "h": 5122, "H": 5123, "I": 5125, "f": 5126}[values.dtype.char]
        shape = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[values[0].size]
        where = {"bufferView": self.view(values.tobytes()), "count": len(values)}
        self.json["accessors"].append({"componentType": component, "type": shape, **where, **more})
        return len(self.json["accessors"]) - 1

    def textured(self, picture=None, material=(), **use):
        """Lays an image upright on the square."""
        self.attributes["TEXCOORD_0"] = self.accessor([[0, 1], [1, 1], [1, 0], [0, 0]])
        self.json["images"] = [picture or {"bufferView": self.view(image())}]
        self.json["textures"] = [{"source": 0}]
        return self.painted(pbrMetallicRoughness={"baseColorTexture": {"index": 0, **use}}, **dict(material))

    def painted(self, **material):
        self.json["materials"], self.primitive["material"] = [material], 0
        return self

    def draco(self, **encoding):
        import DracoPy

        packed = DracoPy.encode(SQUARE, HALVES, **encoding)
        kinds = {0: "POSITION", 2: "COLOR_0", 3: "TEXCOORD_0"}
        ids = {kinds[item["attribute_type"]]: item["unique_id"] for item in DracoPy.decode(packed).attributes}
        self.primitive["extensions"] = {
            "KHR_draco_mesh_compression": {"bufferView": self.view(packed), "attributes": ids}
        }
        self.json["extensionsRequired"] = ["KHR_draco_mesh_compression"]
        for accessor in self.json["accessors"]:
            del accessor["bufferView"]
        return self

    def text(self, uri=None):
        buffer = {"byteLength": len(self.data), "uri": uri or data_uri(self.data)}
        return json.dumps({"buffers": [buffer], **self.json})

    def binary(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.data)}], **self.json}).encode()
        return glb(text, self.data)


def glb(text, data):
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def archive(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as packed:
        for name, contents in members.items():
            packed.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def threemf_object(number=1, attributes="", first="", second=""):
    """`first` and `second` are more attributes for its two triangles."""
    vertices = "".join(f'<vertex x="{x:g}" y="{y:g}" z="{z:g}"/>\n' for x, y, z in SQUARE)
    triangles = f'<triangle v1="0" v2="1" v3="2" {first}/>\n<triangle v1="0" v2="2" v3="3" {second}/>\n'
    mesh = f"<mesh><vertices>\n{vertices}</vertices><triangles>\n{triangles}</triangles></mesh>"
    return f'<object id="{number}" {attributes}>{mesh}</object>'


def threemf_model(resources=None, build='<item objectid="1"/>', attributes=""):
    space = "http://schemas.microsoft.com/3dmanufacturing"
    spaces = f'xmlns="{space}/core/2015/02" xmlns:p="{space}/production/2015/06" xmlns:m="{space}/material/2015/02"'
    inside = f"<resources>{threemf_object() if resources is None else resources}</resources>\n<build>{build}</build>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<model {spaces} {attributes}>\n{inside}</model>\n'


def threemf(model=None, members=()):
    link = (
        '<Relationship Target="/3D/3dmodel.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>'
    )
    main = {"_rels/.rels": f"<Relationships>{link}</Relationships>", "3D/3dmodel.model": model or threemf_model()}
    return archive(main | dict(members))


def collada_source(name, rows):
    numbers = " ".join(map(str, np.ravel(rows).tolist()))
    accessor = f'<accessor source="#{name}-array" count="{len(rows)}" stride="{len(rows[0])}"/>'
    array = f'<float_array id="{name}-array" count="{np.size(rows)}">{numbers}</float_array>'
    return f'<source id="{name}">{array}<technique_common>{accessor}</technique_common></source>\n'


VERTEX = '<input semantic="VERTEX" source="#corners" offset="0"/>'
MAPPED = f'{VERTEX}<input semantic="TEXCOORD" source="#uv" offset="0"/>'
TRIANGLES = f'<triangles count="2" material="coat">{MAPPED}<p>0 1 2 0 2 3</p></triangles>'
BINDING = """<bind_material><technique_common>
<instance_material symbol="coat" target="#paint"/></technique_common></bind_material>"""
INSTANCE = f'<instance_geometry url="#shape">{BINDING}</instance_geometry>'


def collada(primitives=TRIANGLES, nodes=f'<node name="part">{INSTANCE}</node>', more="", positions=SQUARE):
    sources = collada_source("places", positions) + collada_source("uv", SQUARE[:, :2])
    vertices = '<vertices id="corners"><input semantic="POSITION" source="#places"/></vertices>'
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">{more}
<library_geometries><geometry id="shape"><mesh>
{sources}{vertices}
{primitives}
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="stage">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#stage"/></scene>
</COLLADA>
"""


def collada_skin(joints="hip knee", counts="1 1 2 0", pairs="0 0 -1 0 0 1 1 1"):
    """The controller `body`, bound at twice the size of the square, with the weights 1 and 0.5."""
    binds = collada_source("binds", [np.eye(4).ravel()] * 2) + collada_source("weights", [[1], [0.5]])
    named = '<input semantic="JOINT" source="#names" offset="0"/>'
    return f"""<library_controllers><controller id="body"><skin source="#shape">
<bind_shape_matrix>2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1</bind_shape_matrix>
<source id="names"><Name_array>{joints}</Name_array></source>{binds}
<joints>{named}<input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
<vertex_weights>{named}<input semantic="WEIGHT" source="#weights" offset="1"/><vcount>{counts}</vcount><v>{pairs}</v>
</vertex_weights></skin></controller></library_controllers>"""


SKELETON = """<node id="root" sid="hip"><translate>0 0 4</translate><node sid="knee"><translate>0 0 2</translate></node>
</node><node name="figure"><translate>9 9 9</translate>
<instance_controller url="#body"><skeleton>#root</skeleton></instance_controller></node>"""


def collada_paint(shader, parameters=""):
    return f"""<library_effects><effect id="look"><profile_COMMON>{parameters}
<technique sid="common">{shader}</technique></profile_COMMON></effect></library_effects>
<library_materials><material id="paint"><instance_effect url="#look"/></material></library_materials>"""


def collada_texture(name):
    parameters = """<newparam sid="surface"><surface type="2D"><init_from>picture</init_from></surface></newparam>
<newparam sid="sampler"><sampler2D><source>surface</source><wrap_s>CLAMP</wrap_s></sampler2D></newparam>"""
    images = f'<library_images><image id="picture"><init_from>{name}</init_from></image></library_images>'
    return images + collada_paint('<phong><diffuse><texture texture="sampler"/></diffuse></phong>', parameters)


def _lines(rows, start=""):
    return "".join(f"{start}{' '.join(map(str, row))}\n" for row in rows)


def in_every_format(vertices, faces):
    """By file name. Formats that hold only triangles, or no indices, are left out where the faces need more."""
    counted, flat = [[len(face), *face] for face in faces], [corner for face in faces for corner in face]
    listed = ("vertex", XYZ.replace("float", "double"), vertices), ("face", CORNERS, [[face] for face in faces])
    sides = f"<vcount>{_lines([map(len, faces)])}</vcount>"
    files = {
        "a.obj": _lines(vertices, "v ") + _lines([[corner + 1 for corner in face] for face in faces], "f "),
        "a.off": f"OFF\n{len(vertices)} {len(faces)} 0\n{_lines(vertices)}{_lines(counted)}",
        "a.dat": f"{len(vertices)}\n{_lines(vertices)}{len(faces)}\n{_lines(counted)}",
        "a.dae": collada(f"<polylist>{VERTEX}{sides}<p>{_lines([flat])}</p></polylist>", positions=vertices),
        "text.ply": ply("", *listed).decode(),
        "little.ply": ply("<", *listed),
        "big.ply": ply(">", *listed),
    }
    is_sound = all(0 <= corner < len(vertices) for corner in flat)
    if is_sound:
        polygons = "".join(f"{len(face)}\n{_lines([*vertices[at], 0, 0, 1] for at in face)}" for face in faces)
        files["c.dat"] = f"c\n1\n{len(faces)}\n{polygons}1 0 0\n"
    if all(len(face) == 3 for face in faces):
        points = "".join('<vertex x="{}" y="{}" z="{}"/>'.format(*point) for point in vertices)
        triangles = "".join('<triangle v1="{}" v2="{}" v3="{}"/>'.format(*face) for face in faces)
        mesh = f'<object id="1"><mesh><vertices>{points}</vertices><triangles>{triangles}</triangles></mesh></object>'
        model = Gltf()
        model.attributes["POSITION"] = model.accessor(vertices)
        model.primitive["indices"] = model.accessor(np.array(flat).astype(np.uint32))
        files |= {"a.3mf": threemf(threemf_model(mesh)), "a.glb": model.binary(), "a.gltf": model.text()}
        if is_sound:
            soup = np.array(vertices)[faces]
            asc = "".join(f"triangle\n{_lines([*point, 0, 0, 1, 0, 0] for point in corners)}" for corners in soup)
            files |= {"text.stl": text_stl(soup), "binary.stl": binary_stl(soup), "a.asc": asc}
    return files


def textured(name):
    """In each format that has side files, the square under the image `name`: the model's contents and its library."""
    corners = _lines(SQUARE, "v ") + _lines(SQUARE[:, :2], "vt ")
    mapped = ("vertex", f"{XYZ}, float s, float t", [[*point, *point[:2]] for point in SQUARE.tolist()])
    obj = f"mtllib a.mtl\n{corners}usemtl tiles\nf 1/1 2/2 3/3 4/4\n"
    return {
        "a.obj": (obj, {"a.mtl": f"newmtl tiles\nmap_Kd {name}\n"}),
        "a.ply": (ply("<", mapped, PLY_FACES, comment=f"comment TextureFile {name}"), {}),
        "a.gltf": (Gltf().textured({"uri": name}).text(), {}),
        "a.dae": (collada(more=collada_texture(name)), {}),
    }


QUARTERS = (0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)
"""Where an upright `image()` on the square is red, green, blue and white."""


def meshes(scene):
    return scene.flat().tree.meshes


def paths(scene):
    """The names below the root of everything drawn, joined by slashes."""
    tree = scene.flat().tree
    return ["/".join(edge.node.name for edge in tree.path(row)[1:]) for row in tree.instances]


def color_map(values):
    return scale_for(values, None, None).colors(values)
