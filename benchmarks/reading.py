"""Files of many distinct parts, each with its own material; an environment; and the print check."""

import tempfile
import time
from pathlib import Path

import numpy as np

import raster
from benchmarks.meshes import torus_knot
from raster.formats.hdr import read_environment
from raster.scene.primitives import cube
from raster.scene.solidity import solidity
from tests.raster.formats import writers

PARTS = 20_000
CUBE = cube()


def obj(shapes):
    def part(number, points):
        corners = "".join("v {:.5f} {:.5f} {:.5f}\n".format(*point) for point in points.tolist())
        faces = "".join("f {} {} {}\n".format(*face) for face in (CUBE.faces - len(points)).tolist())
        return f"o part{number}\nusemtl {number}\n{corners}{faces}"

    return f"mtllib a.mtl\n{''.join(map(part, range(len(shapes)), shapes))}".encode()


def threemf(shapes):
    faces = "".join('<triangle v1="{}" v2="{}" v3="{}"/>'.format(*face) for face in CUBE.faces)

    def part(number, points):
        corners = "".join('<vertex x="{:.5f}" y="{:.5f}" z="{:.5f}"/>'.format(*point) for point in points.tolist())
        return (
            f'<object id="{number}"><mesh><vertices>{corners}</vertices><triangles>{faces}</triangles></mesh></object>'
        )

    items = "".join(f'<item objectid="{number}"/>' for number in range(len(shapes)))
    return writers.threemf(writers.threemf_model("".join(map(part, range(len(shapes)), shapes)), items))


def glb(shapes):
    model, numbers, faces = writers.Gltf(), range(len(shapes)), CUBE.faces.ravel().astype(np.uint16)
    model.data = bytearray(model.data)
    primitives = (
        {
            "attributes": {"POSITION": model.accessor(shapes[n], np.float32)},
            "indices": model.accessor(faces),
            "material": n,
        }
        for n in numbers
    )
    model.json |= {
        "meshes": [{"primitives": [primitive]} for primitive in primitives],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [n / PARTS, 0, 1, 1]}} for n in numbers],
        "nodes": [{"mesh": n, "translation": [n, 0, 0]} for n in numbers],
        "scenes": [{"nodes": list(numbers)}],
    }
    return model.binary()


def report(what, job, small, large):
    """The small input loads the kernels."""
    job(small)
    start = time.perf_counter()
    job(large)
    print(f"| {what} | {time.perf_counter() - start:.2f} |", flush=True)


def main():
    print("| | seconds |\n|---|--:|")
    shapes = CUBE.vertices * np.random.default_rng(0).uniform(1, 2, (PARTS, 1, 3))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.mtl").write_text("".join(f"newmtl {n}\nKd {n / PARTS} 0 1\nNs 250\n" for n in range(PARTS)))
        for suffix, write in (("obj", obj), ("3mf", threemf), ("glb", glb)):
            (small := Path(folder, f"small.{suffix}")).write_bytes(write(shapes[:1]))
            (large := Path(folder, f"large.{suffix}")).write_bytes(write(shapes))
            report(f"load {PARTS:,} parts from .{suffix}", raster.load, small, large)
        row = bytes([2, 2, 16, 0]) + bytes([128, *range(100, 228)]) * (4 * 32)
        (sky := Path(folder, "sky.hdr")).write_bytes(b"#?RADIANCE\n\n-Y 2048 +X 4096\n" + row * 2048)
        report("read a 4096×2048 .hdr", read_environment, sky, sky)
    small, large = (raster.Scene(root=raster.Node("", mesh)).flat() for mesh in (CUBE, torus_knot(1_000_000)))
    report("check 1,000,000 triangles for printing", solidity, small, large)
