"""Gaussian splats at 1920×1080 beside sorted, blended quads on Mesa's llvmpipe; and a million in the real window."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import raster
from benchmarks.frames import SHARED, SIZE
from benchmarks.with_llvmpipe import Llvmpipe
from benchmarks.with_splat_quads import quad_painter
from raster.scene.splats import Splats
from tests.raster.formats import splat_writers

VIEWS, ROUNDS = 3, 2


def capture(name):
    return raster.load(SHARED / "formats/splats" / name).root.mesh


def crowd():
    """Seven copies of a capture, as one cloud with harmonics of degree 3."""
    one, rng = capture("biker.spz"), np.random.default_rng(0)
    step = np.ptp(one.bounds[:, 1]) * 0.42
    places = [(0, 0, 0), *((step * np.cos(turn), 0, step * np.sin(turn)) for turn in np.arange(6) * np.pi / 3)]
    arrays = [
        np.concatenate([each] * 7) for each in (one.scales, one.rotations, one.tints, one.opacities.clip(1e-3, 0.999))
    ]
    harmonics = rng.standard_normal((len(arrays[0]), 3, 15), np.float32) * 0.02
    return Splats(np.concatenate([one.vertices + np.float32(place) for place in places]), *arrays, harmonics)


LOADS = {
    "guitar": (lambda: capture("guitar.compressed.ply"), 1),
    "biker": (lambda: capture("biker.spz"), 1),
    "biker, close up": (lambda: capture("biker.spz"), 0.3),
    "crowd": (crowd, 1),
    "crowd, close up": (crowd, 0.4),
}
"""With the eye's distance, as a share of the one that frames the whole."""


def cameras(scene, closeness):
    framed = scene.default_camera(SIZE)
    turns = 0.4 + np.arange(VIEWS) * 2 * np.pi / VIEWS
    aways = np.column_stack([np.sin(turns), np.full(VIEWS, 0.2), np.cos(turns)]) * framed.distance * closeness
    return [framed.moved(framed.target + away, framed.target) for away in aways]


def _best(paint, views):
    """Milliseconds a frame, and the last picture."""
    seconds = np.empty((ROUNDS, len(views)))
    for at in np.ndindex(seconds.shape):
        start, picture = time.perf_counter(), paint(views[at[1]])
        seconds[at] = time.perf_counter() - start
    return 1000 * seconds.min(axis=0).mean(), picture


def _row(llvmpipe, name):
    make, closeness = LOADS[name]
    (scene := raster.Scene()).add(splats := make())
    views, renderer = cameras(scene, closeness), raster.Renderer(SIZE, background="black")
    first, frame = time.perf_counter(), renderer.render(scene, views[0])
    first = 1000 * (time.perf_counter() - first)
    ours, picture = _best(lambda camera: renderer.render(scene, camera, out=frame).color, views)
    sort, paint = quad_painter(llvmpipe, splats, SIZE)
    orders = {id(camera): sort(camera) for camera in views}
    theirs, other = _best(lambda camera: paint(camera, orders[id(camera)]), views)
    psnr = -10 * np.log10(np.mean((picture[..., :3] / 255 - other[..., :3] / 255) ** 2))
    cells = f"{first:.0f} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f}× | {psnr:.0f} dB"
    return f"| {name} | {len(splats.faces):,} | {cells} |"


def _window():
    from benchmarks.window import Run, _screen

    os.environ.setdefault("SDL_VIDEODRIVER", "x11")
    with _screen(), tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "crowd.ply")).write_bytes(splat_writers.ply(crowd()))
        for label, settings in (("at full quality", {"smooth_fps": 0}), ("as it comes", {})):
            with (run := Run(file, max_fps=1000, **settings)).closing:
                print(f"\nIn the window, {label}: {run.orbit():.0f} fps.")


def main(names=(*LOADS, "window")) -> None:
    llvmpipe = Llvmpipe()
    print(f"Milliseconds, beside {llvmpipe.name}. Our time includes sorting, and llvmpipe's does not.\n")
    print("| scene | splats | our first frame | ours | llvmpipe | ratio | agreement |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in names:
        _window() if name == "window" else print(_row(llvmpipe, name), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or (*LOADS, "window"))
