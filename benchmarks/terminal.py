"""The terminal view at 200×50 cells, on a pseudo-terminal that answers at once or behind a slow link."""

import os
import re
import select
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager

import psutil

from tests.viewer.terminal.emulator import REPLIES, ROOT, ZOETROPE, Program

SECONDS = 3
_QUESTION = re.compile(b"\x1b(%s)" % b"|".join(map(re.escape, {ask for kind in REPLIES.values() for ask in kind})))


class Far:
    """Takes all that it is sent, as SSH does, but answers only when a link of this rate would have carried it."""

    def __init__(self, program: Program, rate: float, round_trip: float) -> None:
        self.program, self.rate, self.round_trip = program, rate, round_trip
        self.due: deque[tuple[float, bytes]] = deque()
        self.carried, self.tail, self.has_picture = 0.0, b"", False

    def watch(self, seconds: float) -> tuple[int, int, float]:
        """The frames, the bytes, and the longest that any of them queued."""
        master, end = self.program.master, time.perf_counter() + seconds
        frames = size = 0
        queue = 0.0
        while (now := time.perf_counter()) < end:
            while self.due and self.due[0][0] <= now:
                os.write(master, self.due.popleft()[1])
            if select.select([master], [], [], max(min(end, self.due[0][0] if self.due else end) - now, 0))[0]:
                data, now = os.read(master, 1 << 16), time.perf_counter()
                self.carried = max(self.carried, now) + len(data) / self.rate
                size, queue, self.tail = size + len(data), max(queue, self.carried - now), self.tail + data
                self.has_picture |= b"triangles" in self.tail
                while asked := _QUESTION.search(self.tail):
                    self.due.append((self.carried + self.round_trip, self.program.replies.get(asked[1], b"")))
                    frames, self.tail = frames + (asked.start() > 500), self.tail[asked.end() :]
        return frames, size, queue


@contextmanager
def viewing(model: str, kind: str, rate: float = 1e12, round_trip: float = 0) -> Iterator[Far]:
    with tempfile.TemporaryDirectory() as folder:
        program = Program([*ZOETROPE, os.path.abspath(model), "--terminal"], folder, kind, (200, 50))
        with closing(program):
            far = Far(program, rate, round_trip)
            while not far.has_picture:
                far.watch(0.2)
                assert program.process.poll() is None
            yield far


def orbiting(model: str, kind: str, rate: float = 1e12, round_trip: float = 0) -> str:
    with viewing(model, kind, rate, round_trip) as far:
        far.program.type("o")
        far.watch(2)
        frames, size, queue = far.watch(SECONDS)
    link = "direct" if not round_trip else f"{rate / 1000:.0f} kB/s, {round_trip * 1000:.0f} ms"
    return f"| {kind} | {link} | {frames / SECONDS:.0f} | {size / SECONDS / 1000:.0f} | {queue * 1000:.0f} |"


def resting(model: str) -> str:
    with viewing(model, "blocks") as far:
        far.program.type(" ")  # Space stops a clip
        began, process, size = time.perf_counter(), psutil.Process(far.program.process.pid), 0
        while more := far.watch(2)[1]:
            size += more
        seconds = time.perf_counter() - began - 2
        process.cpu_percent()
        idle = f"{far.watch(SECONDS)[1]} bytes and {process.cpu_percent():.1f}% of a core"
    return f"At rest in blocks: refined within {seconds:.0f} s and {size / 1000:.0f} kB; then {idle}."


def main(model: str = str(ROOT / "models/scene.scene")) -> None:
    print(f"Orbiting {os.path.basename(model)} at 200×50 cells.\n")
    print("| graphics | link | fps | kB/s | longest queue, ms |\n" + "|---" * 5 + "|")
    for kind in ("blocks", "blocks256", "sixel", "kitty", "iterm2"):
        print(orbiting(model, kind), flush=True)
    for rate in (1e6, 5e4):
        print(orbiting(model, "blocks", rate, 0.1), flush=True)
    print(f"\n{resting(model)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
