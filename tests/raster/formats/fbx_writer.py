"""Small FBX files of any form and version. A record is a tuple: its name, its values, and a list of children."""

import base64
import struct
import zlib

import numpy as np

SECOND = 46_186_158_000
CONSTANT, LINEAR, CUBIC, USER = 0x2, 0x4, 0x8, 0x408
SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
RING = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)], float)
TUBE = np.array([[(x, y, z, np.hypot(x, y) ** -1) for x, y in RING] for z in (0, 3)])
"""Of radius 1, exactly. Its ring closes by wrapping round."""
KNOTS = np.array([0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4.0]), np.array([0, 0, 1, 1.0])
FORMS = {
    "text 6100": {"version": 6100, "binary": False},
    "binary 6100": {"version": 6100},
    "text 7400": {"binary": False},
    "big-endian 7400": {"order": ">"},
    "binary 7700": {"version": 7700},
}


class Letter(str):
    """A bare one, as in a take's keys."""


class File:
    def __init__(self, version=7400, binary=True, order="<", creator="", **settings):
        self.version, self.binary, self.order, self.creator = version, binary, order, creator
        self.is_old = version < 7000
        self.objects, self.links, self.takes, self.templates, self.settings = [], [], [], {}, settings

    def properties(self, values):
        """Underscores in a name that starts with Lcl stand for spaces."""
        filler = ("", "") if self.is_old else ("", "", "")
        rows = [
            (name.replace("Lcl_", "Lcl "), *filler, *(value if isinstance(value, tuple) else [value]))
            for name, value in values.items()
        ]
        return f"Properties{60 if self.is_old else 70}", [("Property" if self.is_old else "P", *row) for row in rows]

    def add(self, kind, name, subtype="", *records, into=None, drives=None, **properties):
        """Returns its id. `into` is the object that it is connected to, and `drives` that one's property."""
        label = f"{name}\0\1{kind}" if self.binary else f"{kind}::{name}"
        # Too large for a float64 to tell apart.
        key = label if self.is_old else (1 << 60) + len(self.objects)
        self.objects.append((kind, *[key] * (not self.is_old), label, subtype, [self.properties(properties), *records]))
        if into is not None:
            self.connect(key, into, drives)
        elif kind == "Model" and not self.is_old:
            self.connect(key, np.int64(0))
        return key

    def connect(self, source, target, drives=None):
        name = "Connect" if self.is_old else "C"
        self.links.append((name, "OP", source, target, drives) if drives else (name, "OO", source, target))

    def mesh(self, name="part", points=SQUARE, faces=((0, 1, 2, 3),), records=(), **properties):
        """Returns the ids of a model and of its geometry."""
        if isinstance(faces, np.ndarray):
            corners = np.column_stack([faces[:, :-1], ~faces[:, -1]]).astype(np.int32)
        else:
            corners = np.array([corner for face in faces for corner in (*face[:-1], ~face[-1])], np.int32)
        own = ("Vertices", np.asarray(points, float)), ("PolygonVertexIndex", corners), *records
        model = self.add("Model", name, "Mesh", *own * self.is_old, **properties)
        return model, model if self.is_old else self.add("Geometry", name, "Mesh", *own, into=model)

    def clip(self, name, start=0, end=1):
        """Returns the ids of its stack and of its first layer."""
        span = {"LocalStart": int(start * SECOND), "LocalStop": int(end * SECOND)}
        stack = self.add("AnimationStack", name, **span)
        return stack, self.add("AnimationLayer", "base", into=stack)

    def curve(self, layer, target, drives, keys, axis="X", flags=LINEAR, tangents=(0, 0, 0, 0), records=()):
        """`keys` maps seconds to values. `tangents` are a slope, the next key's, packed weights, and nothing."""
        node = self.add("AnimationCurveNode", "", into=layer)
        self.connect(node, target, drives)
        data = np.array(tangents, np.float32)
        if isinstance(tangents[2], int):
            data.view(np.int32)[2] = tangents[2]
        arrays = {
            "KeyTime": (np.array(list(keys)) * SECOND).astype(np.int64),
            "KeyValueFloat": np.array(list(keys.values()), np.float32),
            "KeyAttrFlags": np.array([flags], np.int32),
            "KeyAttrDataFloat": data if self.binary else data.view(np.int32),
            "KeyAttrRefCount": np.array([len(keys)], np.int32),
        }
        self.add("AnimationCurve", "", "", *arrays.items(), *records, into=node, drives=f"d|{axis}")

    def __bytes__(self):
        templates = [
            ("ObjectType", kind, [("PropertyTemplate", "", [self.properties(values)])])
            for kind, values in self.templates.items()
        ]
        records = [
            ("FBXHeaderExtension", [("FBXVersion", self.version), ("Creator", self.creator)]),
            ("GlobalSettings", [self.properties(self.settings)]),
            *[
                ("Definitions", templates),
                ("Objects", self.objects),
                ("Connections", self.links),
                ("Takes", self.takes),
            ],
        ]
        if not self.binary:
            return (f"; FBX {self.version / 1000:.1f}.0 project file\n" + "".join(map(self._text, records))).encode()
        out = bytearray(b"Kaydara FBX Binary  \0\x1a%c" % (self.order == ">") + self._pack("I", self.version))
        self._write(out, records)
        return bytes(out)

    def _split(self, record):
        """Before version 7000 there are no arrays."""
        name, *values = record
        children = values.pop() if values and isinstance(values[-1], list) else None
        if self.is_old and values and isinstance(values[0], np.ndarray):
            values = values[0].ravel().tolist()
        return name, values, children

    def _text(self, record):
        name, values, children = self._split(record)
        block = "" if children is None else f" {{\n{''.join(map(self._text, children))}}}"
        return f"{name}: {', '.join(map(_spelled, values))}{block}\n"

    def _pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def _write(self, out, records):
        header = "QQQB" if self.version >= 7500 else "IIIB"
        size = len(self._pack(header, 0, 0, 0, 0))
        for name, values, children in map(self._split, records):
            start, packed = len(out), b"".join(map(self._packed, values))
            out += bytes(size) + name.encode() + packed
            if children is not None:
                self._write(out, children)
            out[start : start + size] = self._pack(header, len(out), len(values), len(packed), len(name))
        out += bytes(size)

    def _packed(self, value):
        if isinstance(value, np.ndarray):
            raw, is_deflated = value.astype(value.dtype.newbyteorder(self.order)).tobytes(), value.size > 8
            raw = zlib.compress(raw, 1) if is_deflated else raw
            letter = {"i4": b"i", "i8": b"l", "f4": b"f", "f8": b"d"}[value.dtype.str[1:]]
            return letter + self._pack("III", value.size, is_deflated, len(raw)) + raw
        if isinstance(value, Letter):
            return b"C" + value.encode()
        if isinstance(value, str | bytes):
            raw = value.encode() if isinstance(value, str) else value
            return (b"S" if isinstance(value, str) else b"R") + self._pack("I", len(raw)) + raw
        if isinstance(value, float):
            return b"D" + self._pack("d", value)
        return (
            b"I" + self._pack("i", value)
            if type(value) is int and abs(value) < 1 << 31
            else b"L" + self._pack("q", value)
        )


def _spelled(value):
    if isinstance(value, np.ndarray):
        return f"*{value.size} {{\n a: {','.join(map(str, value.ravel().tolist()))}\n}}"
    if isinstance(value, bytes):
        return ", ".join(f'"{base64.b64encode(value[at : at + 40]).decode()}"' for at in range(0, len(value), 40))
    return '"{}"'.format(value.replace('"', "&quot;")) if type(value) is str else str(value)


def layer(kind, values, mapping="ByPolygonVertex", indices=None, number=0, name=""):
    """`kind` is Normal, UV, Color, Material or Texture."""
    lists = {"Normal": "Normals", "Color": "Colors", "Material": "Materials", "Texture": "TextureId"}
    is_choice = kind in ("Material", "Texture")
    records = [
        ("Name", name),
        ("MappingInformationType", mapping),
        ("ReferenceInformationType", "Direct" if indices is None else "IndexToDirect"),
        (lists.get(kind, kind), np.array(values, np.int32 if is_choice else float)),
    ]
    if indices is not None:
        records.append((f"{kind.replace('Normal', 'Normals')}Index", np.array(indices, np.int32)))
    return f"LayerElement{kind}", number, records


def bind(file, geometry, *clusters):
    """Each cluster is a joint, its points, their weights, and the matrix from the mesh to the joint."""
    skin = file.add("Deformer", "skin", "Skin", into=geometry)
    for number, (joint, points, weights, matrix) in enumerate(clusters):
        lists = ("Indexes", np.array(points, np.int32)), ("Weights", np.array(weights, float))
        lists += (("TransformLink", np.linalg.inv(matrix).T.copy()),)
        file.connect(
            joint, file.add("Deformer", f"{number}", "Cluster", *lists, ("Transform", matrix.T.copy()), into=skin)
        )


def shape(points, offsets):
    return ("Indexes", np.array(points, np.int32)), ("Vertices", np.array(offsets, float))


def take(file, name, model, *channels):
    """For version 6100, one second long."""
    file.takes.append(("Take", name, [("LocalTime", 0, SECOND), ("Model", model, list(channels))]))


def old_curve(name, keys):
    """`keys` as the text form has them, but with times in seconds, and a semicolon between keys."""
    items = []
    for key in keys.split(";"):
        seconds, *rest = key.split(",")
        items += [int(float(seconds) * SECOND), *(Letter(word) if word.isalpha() else float(word) for word in rest)]
    return "Channel", name, [("Default", 0.0), ("KeyVer", 4005), ("Key", *items)]


def sample(image, **form):
    """A file with a little of everything."""
    file = File(**form)
    layers = layer("Normal", [(0, 0, 1)] * 4), layer("UV", SQUARE[:, :2], indices=range(4)), layer("Material", [0])
    model, geometry = file.mesh(
        records=(*layers, layer("Texture", [0]), ("Shape", "up", list(shape([2], [(0, 1, 0)])))), up=20.0
    )
    material = file.add("Material", "paint", into=model, DiffuseColor=(1.0, 0.5, 0.0))
    name = "RelativeFilename", "a.png"
    texture = file.add(
        "Texture",
        "map",
        "",
        name,
        into=model if file.is_old else material,
        drives=None if file.is_old else "DiffuseColor",
    )
    file.add("Video", "map", "Clip", name, ("Content", image), into=texture)
    root = file.add("Model", "root", "Camera", Lcl_Scaling=(1.0, 2.0, 1.0), PreRotation=(0.0, 0.0, 5.0))
    joint = file.add("Model", "joint", "LimbNode", into=root, InheritType=2)
    bind(file, geometry, (joint, [2, 3], [1, 0.5], np.eye(4)))
    if file.is_old:
        turn = "Channel", "R", [old_curve("Z", "0,0,U,s,1,2,a,0.2,0.4;1,40,C,n;2,9,L")]
        take(file, "wave", joint, ("Channel", "Transform", [turn]))
    else:
        stack, base = file.clip("wave")
        file.curve(base, joint, "Lcl Rotation", {0: 0, 0.5: 9, 1: 40}, "Z", CUBIC)
        file.curve(file.add("AnimationLayer", "more", into=stack, Weight=50.0), joint, "Lcl Rotation", {0: 5})
    return bytes(file)


def assembly(count, change=lambda number, part: None, **form):
    """Small parts of four forms in turn. `change` may alter the arguments of each one's `File.mesh`."""
    file, rng = File(**form), np.random.default_rng(0)
    paints = [file.add("Material", name, DiffuseColor=(0.5, shade, 0.0)) for name, shade in (("a", 0.0), ("b", 1.0))]
    for number in range(count):
        faces = [(0, 1, 2), (2, 1, 3, 4), (4, 3, 5, 6, 0)][: 2 + number % 3 % 2]
        corners, points = sum(map(len, faces)), rng.integers(-9, 9, (7 + number % 2, 3)) + rng.integers(8, size=3) / 8
        layers = [
            [],
            [layer("Normal", rng.integers(1, 3, (corners, 3))), layer("Material", [1], "AllSame")],
            [layer("UV", SQUARE[:, :2], indices=rng.integers(4, size=corners)), layer("Material", [1, 0], "ByPolygon")],
            [layer("Color", rng.integers(4, size=(len(points), 4)) / 4, "ByVertex")],
        ][number % 4]
        change(number, part := {"points": points, "faces": faces, "records": layers})
        model, _ = file.mesh(f"part{number}", **part, Lcl_Translation=(20.0 * number, 0.0, 0.0))
        for paint in paints[: number % 3]:
            file.connect(paint, model)
    return bytes(file)


def tube(form, knots=KNOTS, flip=0):
    file = File(**form)
    records = ("NurbsSurfaceOrder", 3, 2), ("Dimensions", 8, 2), ("Points", TUBE.ravel()), ("FlipNormals", flip)
    records += ("KnotVectorU", knots[0]), ("KnotVectorV", knots[1])
    model = file.add("Model", "tube", "NurbsSurface", *records * file.is_old)
    if not file.is_old:
        file.add("Geometry", "", "NurbsSurface", *records, into=model)
    return file
