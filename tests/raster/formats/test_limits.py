"""Each stated limit, in a process that could not survive allocating what the file asks for."""

import io
import itertools
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

from tests.raster.formats import writers as w

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on memory")

_CAPPED = """
import re, resource, sys
import raster
for path in sys.argv[2:]:
    if path == sys.argv[1]:
        used = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(resource.RLIMIT_DATA, (used + (300 << 20),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    try:
        print(path, raster.load(path).summary().triangles)
    except raster.FormatError as error:
        print(error)
"""


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk)) + b"\0\0\0\1IDAT\0"


def graph(levels, children, points=0):
    model = w.Gltf(nodes=[*({"children": [level + 1] * children} for level in range(levels)), {"mesh": 0}])
    if points:
        model.mesh["primitives"] = [{"attributes": {"POSITION": model.accessor(np.zeros((points, 3), "B"))}, "mode": 0}]
    return model.binary()


def unbacked(count, instanced=False):
    """An accessor with no view stands for that many zeros."""
    model = w.Gltf()
    model.json["accessors"].append({"componentType": 5126, "type": "VEC3", "count": count})
    if instanced:
        model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}}
    else:
        model.attributes["POSITION"] = 2
    return model.binary()


def draco_cloud(points):
    model = w.Gltf().draco()
    model.primitive["extensions"]["KHR_draco_mesh_compression"]["bufferView"] = model.view(
        b"DRACO\2\3\0\0\0\0" + struct.pack("<i", points) + b"\1\1\0\x09\3\0\0\0"
    )
    return model.binary()


def member_claiming(size):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("3D/3dmodel.model", w.threemf_model())
        packed.infolist()[0].file_size = size
    return stream.getvalue()


def many_images(count):
    model = w.Gltf().textured()
    model.json["images"] = [{"bufferView": model.view(png_header(16_384, 16_384))}] * count
    model.json["textures"] = [{"source": index} for index in range(count)]
    model.json["materials"] = [{"emissiveTexture": {"index": index}} for index in range(count)]
    model.mesh["primitives"] = [model.primitive | {"material": index} for index in range(count)]
    return model.binary()


def doubling(template, levels=60):
    return "".join(template.format(*pair) for pair in itertools.pairwise(range(levels + 1)))


def tangle(corners):
    points = np.random.default_rng(1).integers(0, 999, (corners, 2)).tolist()
    return "".join(f"v {x} {y} 0\n" for x, y in points) + f"f {' '.join(map(str, range(1, corners + 1)))}\n"


NODE = '<node id="n{0}"><instance_node url="#n{1}"/><instance_node url="#n{1}"/></node>'
OBJECT = '<object id="{0}"><components><component objectid="{1}"/><component objectid="{1}"/></components></object>'
ENTITY = '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>\n<COLLADA>&b;</COLLADA>'
PAST_A_LIMIT = {
    "deep.glb": (lambda: graph(1_001, 1), "levels, past the limit of 1,000"),
    "deep.dae": (lambda: w.collada(nodes="<node>" * 5_000 + "</node>" * 5_000), "past the limit of 1,000"),
    "deep.gltf": (lambda: "[" * 1_000_000, "nested past the limit"),
    "nodes.glb": (lambda: graph(60, 2), "nodes, past the limit of 5,000,000"),
    "nodes.dae": (lambda: w.collada(nodes=doubling(NODE) + '<node id="n60"/>'), "nodes, past the limit of 5,000,000"),
    "nodes.3mf": (lambda: w.threemf(w.threemf_model(doubling(OBJECT) + w.threemf_object(60))), "limit of 5,000,000"),
    "primitives.glb": (lambda: graph(2, 1_000, 3_000), "primitives, past the limit of 2,000,000,000"),
    "accessor.glb": (lambda: unbacked(10**8), "past the limit of 200 times"),
    "instances.glb": (lambda: unbacked(10**6, instanced=True), "past the limit of 200 times"),
    "draco.glb": (lambda: draco_cloud(10**8), "past the limit of 200 times"),
    "ratio.3mf": (lambda: member_claiming(1 << 30), "past the limit of 200 times"),
    "unpacked.3mf": (lambda: member_claiming(5 << 30), "past the limit of 4,294,967,296"),
    "elements.3mf": (lambda: w.threemf(w.threemf_model("<a/>" * 3_000_000)), "XML elements"),
    "entities.dae": (lambda: ENTITY, "entities are not allowed"),
    "side.glb": (
        lambda: w.Gltf().textured({"uri": w.data_uri(png_header(60_000, 60_000))}).binary(),
        "of 16384 a side",
    ),
    "bitmap.glb": (lambda: w.Gltf().textured({"uri": w.data_uri(b"P6 16000 16000 255 ")}).binary(), "970 pixels"),
    "pixels.glb": (lambda: many_images(5), "past the limit of 4,294,967,296"),
    "far.obj": (lambda: "v 0 0 0\nv 1 0 0\nv 1e308 1 0\nf 1 2 3\n", "past the limit of 1e+36"),
    "both.scene": (lambda: "cube a 1 1 1 scale 1e20 1e20 1e20 group b scale 1e20 1 1 a", "past the limit of 1e+36"),
    "scaled.glb": (lambda: w.Gltf(nodes=[{"mesh": 0, "scale": [1e300] * 3}]).binary(), "past the limit of 1e+36"),
    "polygon.obj": (lambda: tangle(50_001), "past the limit of 50,000"),
}
AT_A_LIMIT = {
    "at-depth.glb": lambda: graph(998, 1),
    "at-depth.dae": lambda: w.collada(nodes="<node>" * 999 + w.INSTANCE + "</node>" * 999),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """The first file compiles what it needs before the caps are set."""
    folder = tmp_path_factory.mktemp("limits")
    makers = {"warm.dae": w.collada, "warm.3mf": w.threemf, **AT_A_LIMIT}
    for name, make in (makers := makers | {name: make for name, (make, _) in PAST_A_LIMIT.items()}).items():
        (folder / name).write_bytes(data.encode() if isinstance(data := make(), str) else data)
    command = [sys.executable, "-c", _CAPPED, next(iter(AT_A_LIMIT)), *makers]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3]), "PYTHONIOENCODING": "utf-8"}
    lines = subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8").splitlines()
    return dict(zip(makers, lines, strict=True))


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_file_is_refused_before_allocating(answers, name):
    assert answers[name].startswith(name) and PAST_A_LIMIT[name][1] in answers[name]


@pytest.mark.parametrize("name", AT_A_LIMIT)
def test_at_the_limit_it_loads(answers, name):
    assert answers[name] == f"{name} 2"
