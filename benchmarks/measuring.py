"""Snapping and measuring on a million triangles, and what marks add to a frame."""

import contextlib
import time

import numpy as np

import raster
from benchmarks.deforming import milliseconds, painter
from benchmarks.meshes import torus_knot
from raster.scene.primitives import lathe

SIZE = (1280, 800)


def timed(work, *arguments):
    start = time.perf_counter()
    with contextlib.suppress(ValueError):
        work(*arguments)
    return 1000 * (time.perf_counter() - start)


def scene_of(mesh):
    scene = raster.Scene()
    scene.add(mesh)
    return scene


def models():
    heights = np.linspace(0, 6, 250).tolist()
    yield "tube", lathe([*((5, at) for at in heights), *((3, at) for at in heights[::-1]), (5, 0)], 1000, (), "tube")
    yield "knot", (knot := torus_knot(1_000_000))
    noise = np.random.default_rng(0).normal(0, 5e-4 * knot.reach, knot.vertices.shape)
    yield "rough knot", raster.Mesh(knot.vertices + noise, knot.faces)


def main():
    raster.measure(scene_of(lathe([(3, 0), (5, 0), (5, 6), (3, 6), (3, 0)], 32, (), "")), "thickness", (5, 3, 0))
    print("| model | triangles | frame, ms | first snap | later: median | slowest | diameter | thickness |")
    print("|---" + "|--:" * 7 + "|")
    for name, mesh in models():
        scene = scene_of(mesh)
        frame = raster.render(scene, size=SIZE, outputs=("depth", "ids", "triangles"))
        pixels = np.random.default_rng(0).permutation(np.argwhere(frame.ids.T >= 0))[:100].tolist()
        first, *later = (timed(frame.snap, *pixel) for pixel in pixels)
        tools = [timed(raster.measure, scene, kind, frame.snap(*pixels[0])) for kind in ("diameter", "thickness")]
        figures = *milliseconds(painter(scene, SIZE)), first, np.median(later), max(later), *tools
        print(f"| {name} | {len(mesh.faces):,} |", *(f"{figure:.1f} |" for figure in figures))
    scene = scene_of(torus_knot(100_000))
    scene.camera = scene.snapshot().having({"dimensions": True}).framed(SIZE)
    plain, marked = milliseconds(painter(scene, SIZE), painter(scene, SIZE, dimensions=True))
    print(f"\nA frame of 100,000 triangles takes {plain:.1f} ms, and {marked:.1f} ms with dimensions.")
