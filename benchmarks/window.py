"""The real window at 1280×800, overlay and blit included: python -m benchmarks window"""

import contextlib
import io
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import trimesh

from benchmarks.meshes import torus_knot
from benchmarks.virtual_display import virtual_display
from viewer.interaction import events
from viewer.interaction.bindings import Binding
from viewer.interaction.document import Request
from viewer.interaction.lifetime import responsive_threads
from viewer.interaction.session import Session
from viewer.paths import find_model
from viewer.settings import load_settings
from viewer.window.app import window_on
from viewer.window.display import display

SECONDS = 1.5
"""For each frame rate."""
COLUMNS = (
    *("orbit", "with a halo", "dragging a part, with the tree"),
    *("orbit with a halo, as it comes", "dragging, as it comes"),
    *("pick", "undo, until it shows", "save", "longest stall in loading", "idle CPU"),
)


class Run:
    """One window, worked by events in real time."""

    def __init__(self, file: Path, **window: float) -> None:
        settings = load_settings(Path(os.devnull)).with_flags({"size": (1280, 800)})
        self.session = Session(Request((file,)), replace(settings, window=replace(settings.window, **window)))
        self.closing = contextlib.ExitStack()
        self.closing.callback(self.session.close)
        self.state, self.window = self.session.state, self.closing.enter_context(window_on(self.session))
        self.stall = 0.0
        while self.state.painter.picture is None:
            self.stall = max(self.stall, _timed(self.turn))

    def turn(self) -> None:
        self.window.step(time.perf_counter())
        self.window.rest()

    def settle(self) -> None:
        """Until the window shows the result of all that was sent."""
        while True:
            self.window.step(time.perf_counter())
            picture = self.state.painter.picture
            if not self.state.jobs.busy("ask") and picture.shot.same_picture(self.state.shot()):
                return
            self.window.rest()

    def answer(self, *sent: events.Event) -> float:
        """Seconds until these events have had their answer, which is before it is drawn."""
        self.run_for(0.05)
        while self.state.jobs.pending:
            self.state.jobs.wait()
            self.state.jobs.collect()
        start = time.perf_counter()
        for event in sent:
            self.session.handle(event)
        while self.state.jobs.busy("ask"):
            self.state.jobs.wait()
            self.state.jobs.collect()
        return time.perf_counter() - start

    def press(self, chord: str) -> float:
        key = Binding.parse(chord)
        return self.answer(events.KeyDown(key.key, key.modifiers), events.KeyUp(key.key))

    def run_for(self, seconds: float, each_turn: Callable[[], object] = lambda: None) -> float:
        """Returns the rate of new pictures."""
        start, pictures, last = time.perf_counter(), 0, self.state.painter.picture
        while (elapsed := time.perf_counter() - start) < seconds:
            each_turn()
            self.turn()
            pictures += self.state.painter.picture is not last
            last = self.state.painter.picture
        return pictures / elapsed

    def orbit(self) -> float:
        self.session.handle(events.KeyDown("left"))
        self.run_for(0.4)
        rate = self.run_for(SECONDS)
        self.session.handle(events.KeyUp("left"))
        self.press("home")
        self.run_for(0.5)
        return rate

    def drag(self) -> float:
        self.answer(events.MouseDown("mouse1", (640, 400)))
        start = time.perf_counter()

        def move() -> None:
            self.session.handle(events.MouseMove((650 + round(1000 * (time.perf_counter() - start)), 400)))

        self.run_for(0.6, move)
        rate = self.run_for(SECONDS, move)
        self.press("esc")
        return rate

    def pick(self) -> float:
        """Selects something near the middle of the picture."""
        self.settle()
        shot = self.state.shot()
        pixel = next((x, 400) for x in range(640, 1280, 8) if shot.pick((x, 400)))
        click = events.MouseDown("mouse1", pixel, frozenset({"ctrl"}))
        seconds = statistics.median(self.answer(click) for _ in range(5))
        self.settle()
        if not self.state.shot().halo:
            raise RuntimeError("the pick selected nothing")
        return seconds

    def undo(self) -> float:
        self.press("x")
        self.settle()
        return _timed(lambda: (self.session.handle(events.KeyDown("z", frozenset({"ctrl"}))), self.settle()))

    def idle(self) -> float:
        """The share of one core, once the last message has faded."""
        self.state.notices.messages.clear()
        self.run_for(1.5)
        before = time.process_time()
        seconds = _timed(lambda: self.run_for(SECONDS))
        return (time.process_time() - before) / seconds


def main() -> None:
    print("Frame rates have no cap. They are at full quality, except `as it comes`, where the window may lower it.\n")
    print(f"| scene | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    with _screen(), tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for label, file in _scenes():
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                cells = _measure(file)
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


def _measure(file: Path) -> list[str]:
    with (run := Run(file, smooth_fps=0, max_fps=1000)).closing:
        rates = [run.orbit()]
        times = [run.pick()]
        rates.append(run.orbit())
        run.press("tab")
        rates += [run.drag()]
        times += [run.undo(), run.press("ctrl+s")]
    with (run := Run(file, max_fps=1000)).closing:
        run.pick()
        rates.append(run.orbit())
        run.press("tab")
        rates.append(run.drag())
        idle = run.idle()
    milliseconds = [f"{1000 * seconds:.1f} ms" for seconds in (*times, run.stall)]
    return [*(f"{rate:.0f} fps" for rate in rates), *milliseconds, f"{idle:.1%}"]


def _scenes() -> Iterator[tuple[str, Path]]:
    yield "the bundled scene, with shadows and occlusion", find_model("scene")
    for triangles in (1_000_000, 10_000):
        knot = torus_knot(triangles)
        size = max(knot.bounds[1] - knot.bounds[0])
        trimesh.Trimesh(knot.vertices / size, knot.faces, process=False).export(f"{triangles}.ply")
    yield "1M triangles in one mesh, all in the halo", _grid("mesh part 1000000.ply", 1)
    yield "1M triangles in 100 parts", _grid("mesh part 10000.ply", 10)
    yield "600k triangles under 100k nodes", _grid("cube part .8 .5 .2 scale .7 .7 .7", 224)


def _grid(part: str, side: int) -> Path:
    lines = [part, *(f"group x{index} translate {index} 0 0 part" for index in range(side))]
    lines.append("group row " + " ".join(f"x{index}" for index in range(side)))
    lines += [f"group z{index} translate 0 0 {index} row" for index in range(side)]
    lines.append("group all " + " ".join(f"z{index}" for index in range(side)))
    (file := Path(f"grid{side}.scene")).write_text("\n".join(lines))
    return file


@contextlib.contextmanager
def _screen() -> Iterator[None]:
    """The user's display, or else Xvfb."""
    with contextlib.ExitStack() as stack:
        if os.environ.get("SDL_VIDEODRIVER") == "x11" and not os.environ.get("DISPLAY"):
            os.environ["DISPLAY"] = stack.enter_context(virtual_display())
            stack.callback(os.environ.pop, "DISPLAY")
        with responsive_threads(), display():
            yield


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
