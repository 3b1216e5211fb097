"""Meshes that change on every frame beside the same ones at rest, and animated files."""

import time
from pathlib import Path

import numpy as np

import raster
from benchmarks.meshes import torus_knot
from raster.camera.transforms import translate
from raster.scene.rig import Rig

ANIMATED = Path(__file__).parents[2] / "shared/animated/khronos"
FRAMES = 24


def milliseconds(*painters):
    """The median frame of each. They take turns, and each is given the frame's number."""
    times = np.empty((FRAMES + 2, len(painters)))
    for step, column in np.ndindex(times.shape):
        start = time.perf_counter()
        painters[column](step)
        times[step, column] = time.perf_counter() - start
    return 1000 * np.median(times[2:], axis=0)


def painter(scene, size, change=lambda step: None, **options):
    renderer, camera = raster.Renderer(size, **options), scene.default_camera(size)
    frame = renderer.render(scene, camera)

    def paint(step):
        change(step)
        renderer.render(scene, camera, out=frame)

    return paint


def changing():
    print("| triangles | samples | still, ms | new vertices, ms | ratio | with colours, ms | new colours, ms |")
    print("|--:" * 7 + "|")
    for triangles in (13_000, 100_000, 1_000_000):
        for samples in (4, 1):
            still, moving, colored, painted = _changes(torus_knot(triangles), samples)
            figures = f"{still:.1f} | {moving:.1f} | {moving / still:.2f}× | {colored:.1f} | {painted:.1f}"
            print(f"| {triangles:,} | {samples} | {figures} |")


def _changes(knot, samples):
    """At 1920×1080. The mesh is closed, so that at rest its back faces are culled, and has no normals."""
    mesh = raster.Mesh(knot.vertices, knot.faces)
    poses = [mesh.vertices + 0.05 * np.sin(3 * mesh.vertices[:, ::-1] + phase) for phase in range(3)]
    colors = [np.roll(127 + 127 * knot.normals, shift, axis=1).astype(np.uint8) for shift in range(3)]
    colored = raster.Mesh(knot.vertices, knot.faces, colors=colors[0])

    def showing(changed):
        scene = raster.Scene()
        node = scene.add(mesh)
        return painter(scene, (1920, 1080), lambda step: setattr(node, "mesh", changed(step % 3)), samples=samples)

    return milliseconds(
        showing(lambda _: mesh),
        showing(lambda step: mesh.with_vertices(poses[step])),
        showing(lambda _: colored),
        showing(lambda step: mesh.with_colors(colors[step])),
    )


def foxes():
    fox, crowd = raster.load(ANIMATED / "Fox.glb"), raster.Scene()
    for number in range(100):
        crowd.add(fox, translate(number % 10 * 80, 0, number // 10 * 170), time_offset=0.037 * number)
    return crowd


def face():
    """As a face rig has them: 52 targets at work, each of which moves a fifth of the vertices."""
    mesh, rng, scene = torus_knot(30_000), np.random.default_rng(0), raster.Scene()
    count = len(mesh.vertices) // 5
    targets = [
        (np.arange(count) + rng.integers(4 * count), np.tile(rng.normal(0, 0.01, 3), (count, 1))) for _ in range(52)
    ]
    node = scene.add(mesh.with_rig(Rig(morphs=targets, morph_normals=targets)))
    scene.clips.append(raster.Clip("talk", [raster.Channel(node, "weights", [0, 1], rng.random((2, 52)))]))
    return scene


def playing():
    print("\n| at 1280×800 | at rest, fps | playing, fps |\n|---|--:|--:|")
    files = {"BrainStem": lambda: raster.load(ANIMATED / "BrainStem.glb"), "100 of Fox": foxes}
    for name, make in ((files if ANIMATED.exists() else {}) | {"52 morph targets": face}).items():
        scene = make()
        at_rest = painter(scene.snapshot(), (1280, 800))
        rates = 1000 / milliseconds(at_rest, painter(scene, (1280, 800), lambda step, s=scene: s.pose(0, step / 30)))
        print(f"| {name} | {rates[0]:.0f} | {rates[1]:.0f} |")


def main():
    changing()
    playing()
