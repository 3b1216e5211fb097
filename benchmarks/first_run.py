"""The first run after install, with an empty kernel cache, and a later one: from process start to exit."""

import sys
import tempfile
from pathlib import Path

from benchmarks.commands import FOX, GLASS, HELMET, SPONZA, write_knot
from benchmarks.processes import ROOT, ZOETROPE, measure
from benchmarks.virtual_display import virtual_display

SCRIPT = "import raster, sys; raster.render(sys.argv[1]).save(sys.argv[2])"
WINDOW = """
import os, pathlib
from benchmarks.window_run import Run
from viewer.interaction.lifetime import responsive_threads
from viewer.window.display import display
with responsive_threads(), display():
    Run(pathlib.Path("models/scene.scene"), max_fps=60)
    os._exit(0)
"""


def main() -> None:
    if any(ROOT.glob("raster/**/*.o")):
        raise RuntimeError("a first run cannot be timed: `zoetrope compile` has left .o files under raster/jit")
    print("| job | first run | peak memory | later |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name, virtual_display() as display:
        still, gif, stl = Path(name, "a.png"), Path(name, "a.gif"), write_knot(Path(name, "knot.stl"), 10_000)
        for model in filter(Path.exists, (stl, HELMET, SPONZA, GLASS)):
            row(f"a still of {model.name}", [*ZOETROPE, model, "-o", still])
        if FOX.exists():
            row(f"a GIF of {FOX.name}", [*ZOETROPE, FOX, "-o", gif])
        if HELMET.exists():
            row(f"`raster.render` of {HELMET.name}", [sys.executable, "-c", SCRIPT, HELMET, still])
        row("`scene -o a.gif`", [*ZOETROPE, "scene", "-o", gif])
        label = "the window on `scene`, until it shows"
        row(label, [sys.executable, "-c", WINDOW], DISPLAY=display, SDL_VIDEODRIVER="x11")


def row(label: str, command: list[object], **variables: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (measure(command, ZOETROPE_CACHE=cache, **variables) for _ in range(3))
    best = min(run.seconds for run in later)
    print(f"| {label} | {first.seconds:.1f} s | {max(first.memory):.0f} MiB | {best:.2f} s |", flush=True)
