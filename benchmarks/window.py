"""The real window at 1280×800, overlay and blit included: python -m benchmarks.window [moving] [resting] [editing]"""

import contextlib
import io
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.deforming import foxes
from benchmarks.meshes import torus_knot
from benchmarks.virtual_display import virtual_display
from benchmarks.window_run import SECONDS, Run
from raster import Scene
from viewer.interaction.lifetime import responsive_threads
from viewer.paths import find_model
from viewer.window.display import display

SHARED = Path(__file__).parents[2] / "shared"
SPONZA, BRAIN_STEM = SHARED / "fidelity/models/Sponza.glb", SHARED / "animated/khronos/BrainStem.glb"
COLUMNS = (
    *("orbit", "with a halo", "dragging a part, with the tree"),
    *("orbit with a halo, as it comes", "dragging, as it comes"),
    *("pick", "undo, until it shows", "save", "longest stall in loading", "idle CPU"),
)


def main() -> None:
    tables = {"moving": _moving, "resting": _resting, "editing": _editing}
    with _screen(), tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or tables:
            print(flush=True)
            for number, cells in enumerate(_quietly(tables[name]())):
                print(f"| {' | '.join(cells)} |" + f"\n|{'---|' * len(cells)}" * (number == 0), flush=True)


def _moving() -> Iterator[Sequence[str]]:
    """At full resolution. The library draws the same frames one after another, with nothing to show them on."""
    yield "in motion", "samples", "target", "window", "library alone", "input, physics, overlay and blit"
    for label, (model, samples, target, begin) in MOTIONS.items():
        yield label, str(samples), f"{target} fps" if target else "", *in_motion(model, samples, begin)


def in_motion(model: Callable[[], Path | Scene], samples: int, begin: Callable[[Run], object]) -> list[str]:
    try:
        run = Run(model(), smooth_fps=0)
    except FileNotFoundError:
        return ["needs ../shared", "", ""]
    with run.closing:
        run.state.looks["samples"] = samples
        begin(run)
        run.run_for(0.5)
        seen, before = [], time.thread_time()
        rate = run.run_for(SECONDS, lambda: seen.append(run.state.painter.picture.shot))
        own = (time.thread_time() - before) / (rate * SECONDS)
    shots, frame, start = list(dict.fromkeys(seen)), None, time.perf_counter()
    for shot in shots:
        frame = shot.render(frame)
    return [f"{rate:.0f} fps", f"{len(shots) / (time.perf_counter() - start):.0f} fps", f"{1000 * own:.1f} ms"]


def _resting() -> Iterator[Sequence[str]]:
    yield "at rest", "key to picture", "the same, while refining", "until refined", "idle CPU then"
    for label, file in (("the bundled scene, paused", find_model("scene")), ("Sponza", SPONZA)):
        if not file.exists():
            continue
        with (run := Run(file, refine_passes=64)).closing:
            run.pause()
            while not run.state.painter.picture.passes:
                run.turn()
            reactions = []
            for run.state.painter.refines in (False, True):
                reactions.append(statistics.median(run.reaction() for _ in range(5)))
            start = time.perf_counter()
            while not run.state.painter.picture.is_converged:
                run.turn()
            seconds = time.perf_counter() - start
            cells = *(f"{1000 * each:.0f} ms" for each in reactions), f"{seconds:.1f} s", f"{run.idle():.1%}"
        yield label, *cells


def _editing() -> Iterator[Sequence[str]]:
    """At full quality, except `as it comes`, where the window may lower it."""
    yield "editing", *COLUMNS
    for label, file in _scenes():
        yield label, *_measure(file)


def _quietly(rows: Iterator[Sequence[str]]) -> Iterator[Sequence[str]]:
    while True:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            row = next(rows, None)
        if row is None:
            return
        yield row


def _measure(file: Path) -> list[str]:
    with (run := Run(file, smooth_fps=0)).closing:
        run.pause()
        rates = [run.orbit()]
        times = [run.pick()]
        rates.append(run.orbit())
        run.press("tab")
        rates += [run.drag()]
        times += [run.undo(), run.press("ctrl+s")]
    with (run := Run(file)).closing:
        run.pause()
        run.pick()
        rates.append(run.orbit())
        run.press("tab")
        rates.append(run.drag())
        idle = run.idle()
    milliseconds = [f"{1000 * seconds:.1f} ms" for seconds in (*times, run.stall)]
    return [*(f"{rate:.0f} fps" for rate in rates), *milliseconds, f"{idle:.1%}"]


def _scenes() -> Iterator[tuple[str, Path]]:
    yield "the bundled scene, paused", find_model("scene")
    for triangles in (1_000_000, 10_000):
        knot = torus_knot(triangles)
        size = max(knot.bounds[1] - knot.bounds[0])
        trimesh.Trimesh(knot.vertices / size, knot.faces, process=False).export(f"{triangles}.ply")
    yield "1M triangles in one mesh, all in the halo", _grid("mesh part 1000000.ply", 1)
    yield "1M triangles in 100 parts", _grid("mesh part 10000.ply", 10)
    yield "600k triangles under 100k nodes", _cubes()


def _cubes() -> Path:
    return _grid("cube part .8 .5 .2 scale .7 .7 .7", 224)


def _hills(triangles: int) -> Path:
    side = round((triangles / 2) ** 0.5)
    x, z = np.indices((side + 1, side + 1)).reshape(2, -1) / side
    corners = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    faces = (corners + np.array([0, 1, side + 1, 1, side + 2, side + 1])).reshape(-1, 3)
    vertices = np.column_stack([x, 0.02 * np.sin(19 * x) * np.sin(23 * z), z])
    trimesh.Trimesh(vertices, faces, process=False).export(file := Path("hills.glb"))
    return file


def _grid(part: str, side: int) -> Path:
    lines = [part, *(f"group x{index} translate {index} 0 0 part" for index in range(side))]
    lines.append("group row " + " ".join(f"x{index}" for index in range(side)))
    lines += [f"group z{index} translate 0 0 {index} row" for index in range(side)]
    lines.append("group all " + " ".join(f"z{index}" for index in range(side)))
    (file := Path(f"grid{side}.scene")).write_text("\n".join(lines))
    return file


MOTIONS = {
    "the bundled scene, playing": (partial(find_model, "scene"), 4, 60, Run.watch),
    "the same, as it is drawn below 60 fps": (partial(find_model, "scene"), 2, 60, Run.watch),
    "the bundled scene, walked": (partial(find_model, "scene"), 4, None, Run.walk),
    "BrainStem, playing": (lambda: BRAIN_STEM, 4, 60, Run.watch),
    "100 of Fox, each at its own time": (foxes, 4, 30, Run.watch),
    "Sponza, walked": (lambda: SPONZA, 1, 30, Run.walk),
    "1M triangles of hills, walked": (partial(_hills, 1_000_000), 1, None, Run.walk),
    "one of 100k nodes, dragged": (_cubes, 1, 30, Run.pick_and_drag),
}
"""The model, its samples, the target, and what the user does."""


@contextlib.contextmanager
def _screen() -> Iterator[None]:
    """The user's display, or else Xvfb."""
    with contextlib.ExitStack() as stack:
        if os.environ.get("SDL_VIDEODRIVER") == "x11" and not os.environ.get("DISPLAY"):
            os.environ["DISPLAY"] = stack.enter_context(virtual_display())
            stack.callback(os.environ.pop, "DISPLAY")
        with responsive_threads(), display():
            yield


if __name__ == "__main__":
    main()
