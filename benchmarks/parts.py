"""Files of 20,000 distinct parts beside the same triangles in one mesh: the command, from start to exit."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.meshes import torus
from tests.raster.formats import writers

PARTS, MATERIALS, ROUNDS = 20_000, 16, 3
MAIN = Path(__file__).parents[1] / "main.py"


def shapes():
    """(vertices, normals, faces) of each part: rings of 24 to 96 triangles, and no two the same."""
    rings = [torus(around, across) for around in range(4, 9) for across in range(3, 7)]
    places, sizes = np.indices((50, 20, 20)).reshape(3, -1).T[:PARTS] * 1.5, np.linspace(0.5, 1, PARTS)
    return [
        ((ring.vertices * size + place).astype(np.float32), ring.normals, ring.faces)
        for ring, size, place in zip(np.random.default_rng(0).choice(rings, PARTS), sizes, places, strict=True)
    ]


def as_one(parts):
    vertices, normals, faces = zip(*parts, strict=True)
    starts = np.cumsum([0, *map(len, vertices)])
    return [tuple(map(np.concatenate, (vertices, normals, list(map(np.add, faces, starts)))))]


def lines(line, rows):
    return line * len(rows) % tuple(rows.ravel().tolist())


def obj(parts):
    def part(number, vertices, normals, faces):
        corners = lines("v %.5f %.5f %.5f\n", vertices) + lines("vn %.4f %.4f %.4f\n", normals)
        triangles = lines("f %d//%d %d//%d %d//%d\n", (faces - len(vertices)).repeat(2, axis=1))
        return f"o part{number}\nusemtl {number % MATERIALS}\n{corners}{triangles}"

    return ("mtllib a.mtl\n" + "".join(part(number, *each) for number, each in enumerate(parts))).encode()


def threemf(parts):
    def part(number, vertices, _, faces):
        corners = lines('<vertex x="%.5f" y="%.5f" z="%.5f"/>\n', vertices)
        triangles = lines('<triangle v1="%d" v2="%d" v3="%d"/>\n', faces)
        mesh = f"<mesh><vertices>{corners}</vertices><triangles>{triangles}</triangles></mesh>"
        return f'<object id="{number}" pid="1" pindex="{number % MATERIALS}">{mesh}</object>'

    bases = "".join(f'<base name="{n}" displaycolor="#{15 * n:02x}80c0"/>' for n in range(MATERIALS))
    objects = "".join(part(number, *each) for number, each in enumerate(parts, 2))
    items = "".join(f'<item objectid="{n + 2}" transform="1 0 0 0 1 0 0 0 1 0 0 1"/>' for n in range(len(parts)))
    return writers.threemf(writers.threemf_model(f'<basematerials id="1">{bases}</basematerials>{objects}', items))


def glb(parts):
    """As Blender writes it: a view for each accessor, and bounds on the positions."""
    model, numbers = writers.Gltf(), range(len(parts))
    model.data = bytearray(model.data)

    def primitive(number, vertices, normals, faces):
        bounds = {"min": vertices.min(axis=0).tolist(), "max": vertices.max(axis=0).tolist()}
        return {
            "attributes": {"POSITION": model.accessor(vertices, **bounds), "NORMAL": model.accessor(normals)},
            "indices": model.accessor(faces.ravel(), np.uint16 if len(vertices) < 1 << 16 else np.uint32),
            "material": number % MATERIALS,
        }

    model.json |= {
        "meshes": [{"name": f"mesh{n}", "primitives": [primitive(n, *parts[n])]} for n in numbers],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [n / 20, 0.5, 1, 1]}} for n in range(MATERIALS)],
        "nodes": [{"name": f"part{n}", "mesh": n, "translation": [0, 0, 1]} for n in numbers],
        "scenes": [{"nodes": list(numbers)}],
    }
    return model.binary()


def write_files(folder):
    """For each suffix, the file of one mesh and that of many."""
    parts, files = shapes(), {}
    Path(folder, "a.mtl").write_text("".join(f"newmtl {n}\nKd {n / MATERIALS} 0.5 1\n" for n in range(MATERIALS)))
    for suffix, write in (("glb", glb), ("obj", obj), ("3mf", threemf)):
        files[suffix] = Path(folder, f"whole.{suffix}"), Path(folder, f"apart.{suffix}")
        for file, contents in zip(files[suffix], (as_one(parts), parts), strict=True):
            file.write_bytes(write(contents))
    return files


def seconds(file):
    start = time.perf_counter()
    subprocess.run([sys.executable, MAIN, file, "-o", file.with_suffix(".png")], check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    print(f"| file | one mesh, s | {PARTS:,} parts, s | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, files in write_files(folder).items():
            whole, apart = np.min([list(map(seconds, files)) for _ in range(ROUNDS)], axis=0)
            print(f"| .{suffix} | {whole:.2f} | {apart:.2f} | {apart / whole:.1f}× |", flush=True)
