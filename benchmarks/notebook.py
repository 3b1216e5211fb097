"""The notebook's view at its default size, in JupyterLab and Chromium on this machine, direct and throttled."""

import queue
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.viewer.notebook.lab import ROOT, Notebook, find_browser, notebook

SECONDS = 3


class Relay:
    """A link of some rate and delay with a bottomless buffer, between the browser and the server."""

    rate, round_trip = 1e12, 0.0

    def reroute(self, address: str) -> str:
        listener, port = socket.create_server(("127.0.0.1", 0)), urlsplit(address).port

        def accept() -> None:
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self._carry(*ends)
                self._carry(*ends[::-1])

        _start(accept)
        return address.replace(f":{port}/", f":{listener.getsockname()[1]}/")

    def _carry(self, source: socket.socket, target: socket.socket) -> None:
        under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def take() -> None:
            carried, data = 0.0, b"."
            while data:
                data = source.recv(1 << 16)
                carried = max(carried, time.perf_counter()) + len(data) / self.rate
                under_way.put((carried + self.round_trip / 2, data))

        def give() -> None:
            while (piece := under_way.get())[1]:
                time.sleep(max(piece[0] - time.perf_counter(), 0))
                target.sendall(piece[1])
            target.shutdown(socket.SHUT_WR)

        _start(take)
        _start(give)


def _start(work: Callable[[], None]) -> None:
    def run() -> None:
        with suppress(OSError):
            work()

    threading.Thread(target=run, daemon=True).start()


def measure(lab: Notebook, rate: float, round_trip: float) -> str:
    page = lab.page
    lab.canvas.press("o")
    lab.pictures()
    page.wait_for_function("pictures.length > 25")
    lab.pictures()
    page.wait_for_timeout(1000 * SECONDS)
    pictures = lab.pictures()
    lab.canvas.press("Escape")
    stopped = time.perf_counter()
    page.wait_for_selector("canvas[data-sharp=true]")
    link = f"{rate / 1000:.0f} kB/s, {round_trip * 1000:.0f} ms" if round_trip else "direct"
    carried = sum(size for _, size in pictures) / SECONDS / 1000
    return f"{link} | {len(pictures) / SECONDS:.0f} | {carried:.0f} | {time.perf_counter() - stopped:.1f}"


def cpu_at_rest(lab: Notebook, kernel: psutil.Process) -> float:
    """It is at rest once nothing has arrived for two seconds, the overlay's count of passes included."""
    while True:
        before = lab.canvas.evaluate("canvas => canvas.toDataURL()")
        kernel.cpu_percent()
        lab.page.wait_for_timeout(2000)
        if before == lab.canvas.evaluate("canvas => canvas.toDataURL()"):
            return kernel.cpu_percent(SECONDS)


def main(*models: str) -> None:
    if not (browser := find_browser()):
        print("This needs Chromium.")
        return
    print("Orbiting at 800×500, and then stopping.\n")
    print("| model | link | fps | kB/s | seconds to glide home and be sharp |\n" + "|---" * 5 + "|")
    relay = Relay()
    with tempfile.TemporaryDirectory() as folder, notebook(Path(folder), browser, relay.reroute) as lab:
        for model in map(Path, models or [ROOT / "models/scene.scene"]):
            shown = f"scene = raster.load({str(model.resolve())!r})\nscene.clips.clear()\nview = viewer.show(scene)"
            for link in ((2e5, 0.1), (1e12, 0)):
                relay.rate, relay.round_trip = link
                lab.run_cell(f"import os, raster, viewer\n{shown}")
                print(f"| {model.name} | {measure(lab, *link)} |", flush=True)
        kernel = psutil.Process(int(lab.run("print(os.getpid())")))
        print(f"\nThe kernel's CPU at rest: {cpu_at_rest(lab, kernel):.1f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
