"""The notebook's view at its default size, in JupyterLab and Chromium on this machine, direct and throttled."""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.viewer.notebook.lab import ROOT, Notebook, find_browser, notebook

SECONDS = 3


def measure(lab: Notebook, rate: float = -1, round_trip: float = 0) -> str:
    page = lab.page
    lab.throttle(rate, round_trip)
    lab.canvas.press("o")
    page.wait_for_timeout(2000)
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
    with tempfile.TemporaryDirectory() as folder, notebook(Path(folder), browser) as lab:
        for model in map(Path, models or [ROOT / "models/scene.scene"]):
            shown = f"scene = raster.load({str(model.resolve())!r})\nscene.clips.clear()\nview = viewer.show(scene)"
            lab.run_cell(f"import os, raster, viewer\n{shown}")
            for link in ((), (1e5, 0.1)):
                print(f"| {model.name} | {measure(lab, *link)} |", flush=True)
            lab.throttle(-1, 0)
        kernel = psutil.Process(int(lab.run("print(os.getpid())")))
        print(f"\nThe kernel's CPU at rest: {cpu_at_rest(lab, kernel):.1f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
