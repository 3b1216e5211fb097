"""Each shading, look and output through the library, on small and large scenes and frames, with a moving camera."""

import time

import numpy as np

import raster
from benchmarks.meshes import torus, torus_knot
from raster.camera.transforms import rotate, translate
from raster.options import OUTPUTS, SHADINGS

SECONDS = 0.15
"""For each figure, or three frames if they take longer."""
IMAGE = np.random.default_rng(0).random((512, 512, 3))
OPTIONS = {
    "default": {},
    "1 sample": {"samples": 1},
    "16 samples": {"samples": 16},
    **{name: {"shading": name} for name in SHADINGS[1:]},
    **{name: {name: True} for name in ("shadows", "ground", "ao", "edges", "grid")},
    "transparent background": {"background": "transparent"},
    "depth and ids only": {"outputs": ("depth", "ids")},
    "every output": {"outputs": OUTPUTS},
}
MATERIALS = {
    "textured": raster.Material(texture=IMAGE),
    "metal with a normal map": raster.Material(metallic=1, texture=IMAGE, normal_map=0.5 + IMAGE * (0.1, 0.1, 0.5)),
    "glass": raster.Material((0.3, 0.6, 1, 0.5)),
}


def one_mesh(triangles):
    def make(**options):
        scene = raster.Scene()
        scene.add(torus_knot(triangles, **options))
        return scene

    return make


def parts(**options):
    """A thousand meshes, no two the same."""
    scene = raster.Scene()
    for index, place in enumerate(np.indices((10, 10, 10)).reshape(3, -1).T):
        scene.add(torus(8 + index % 17, 5 + index % 7, **options), translate(*place) @ rotate(index, place + 1))
    return scene


COLUMNS = {
    "2k, 128×128": (one_mesh(2000), (128, 128)),
    "2k": (one_mesh(2000), (800, 600)),
    "200k": (one_mesh(200_000), (800, 600)),
    "2M": (one_mesh(2_000_000), (800, 600)),
    "250k in 1,000 parts": (parts, (800, 600)),
    "200k, 3840×2160": (one_mesh(200_000), (3840, 2160)),
}


def milliseconds(work):
    """The median of calls after the first. `work` takes a number that differs for each."""
    work(0)
    times = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        work(len(times) + 1)
        times.append(time.perf_counter() - start)
    return 1000 * np.median(times)


def orbiting(scene, size, halo=None, before=lambda step: None, **options):
    renderer, framed = raster.Renderer(size, **options), scene.default_camera(size)
    frame, away = renderer.render(scene), framed.eye - framed.target
    cameras = [
        framed.moved(framed.target + rotate(turn, (0, 1, 0))[:3, :3] @ away, framed.target)
        for turn in range(0, 360, 45)
    ]

    def draw(step):
        before(step)
        renderer.render(scene, cameras[step % len(cameras)], out=frame, halo=halo)

    return milliseconds(draw)


def column(make, size):
    raster.render(one_mesh(100)(), size=size)
    scene = make()
    start = time.perf_counter()
    raster.render(scene, size=size)
    figures = {"the first frame": 1000 * (time.perf_counter() - start)}
    figures |= {name: orbiting(scene, size, **options) for name, options in OPTIONS.items()}
    figures |= {name: orbiting(make(material=material), size) for name, material in MATERIALS.items()}
    edge, camera = scene.root.edges[0], scene.default_camera(size)
    figures["a halo on the first part"] = orbiting(scene, size, halo=(scene.root_edge, edge))

    def move(step):
        edge.transform = rotate(step, (0, 1, 0))

    figures["shadows, with a part moving"] = orbiting(scene, size, before=move, shadows=True)
    figures["a pick"] = milliseconds(
        lambda step: raster.pick(scene, camera, size, (size[0] / 2 + step % 9, size[1] / 2))
    )
    return figures


def main():
    columns = [column(*each) for each in COLUMNS.values()]
    print("Milliseconds, by triangles, at 800×600 unless stated.\n")
    print(f"| | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{each[name]:.1f}' for each in columns)} |")
