"""What each part of a figure adds to a frame, and the cost of a set of poses: python -m benchmarks.figures"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import raster
from raster.scene.primitives import torus


def best(work: Callable[[], object], repeats: int) -> float:
    """In milliseconds, after one run that prepares and compiles."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times[1:])


def frame_time(mesh: raster.Mesh, **options: Any) -> float:
    scene, renderer = raster.Scene(), raster.Renderer(size=(1920, 1080), **options)
    scene.add(mesh)
    return best(partial(renderer.render, scene, out=renderer.render(scene)), 15)


def main() -> None:
    mesh = torus(512)
    plot = mesh.with_values(mesh.vertices[:, 0], label="x")
    photo = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    plain = frame_time(mesh)
    print(f"{len(mesh.faces):,} triangles at 1920x1080: {plain:.1f} ms")
    for name, taken in {
        "values": frame_time(plot, color_bar=False),
        "values and their bar": frame_time(plot),
        "one colour": frame_time(mesh, color="red"),
        "a background image": frame_time(mesh, background_image=photo),
    }.items():
        print(f"  with {name}: {taken / plain:.2f}x")
    views = raster.render_views(mesh, 100, size=(640, 480), outputs=("depth", "ids"))
    print("100 poses at 640x480")
    with tempfile.TemporaryDirectory() as folder:
        jobs: dict[str, Callable[[], object]] = {
            "depth and ids in memory": lambda: sum(1 for _ in views),
            "16-bit depth PNGs": partial(views.save_depth, Path(folder, "depth-%03d.png")),
            "mask PNGs": partial(views.save_mask, Path(folder, "mask-%03d.png")),
            "one .npz": partial(views.save, Path(folder, "views.npz")),
        }
        for name, work in jobs.items():
            print(f"  {name}: {best(work, 2):.0f} ms")


if __name__ == "__main__":
    main()
