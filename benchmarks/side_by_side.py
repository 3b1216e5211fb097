"""A row of a table in which several readers load one file, each in processes of its own."""

import os
import subprocess
import sys
import time

import numpy as np

from benchmarks import other_readers

PROCESSES, LOADS = 2, 3


def print_row(label, path, readers):
    """`readers` are functions of other_readers.py, and take turns. Each cell has the best load, and the best first."""
    times = {name: [] for name in readers}
    for name in [*readers] * PROCESSES:
        printed = subprocess.run([sys.executable, "-m", __spec__.name, name, path], capture_output=True, text=True)
        times[name] += [] if printed.returncode else [list(map(float, printed.stdout.split()[-LOADS:]))]
    cells = [f"{np.min(ms):,.1f} ms (first {np.min(ms, axis=0)[0]:,.0f})" if ms else "fails" for ms in times.values()]
    print(f"| {label} | {path.stat().st_size / 1e6:.2f} MB | {' | '.join(cells)} |", flush=True)


def _print_times(name, path):
    times = []
    for _ in range(LOADS):
        start = time.perf_counter()
        getattr(other_readers, name)(path)
        times.append(1000 * (time.perf_counter() - start))
    print("", *times, flush=True)
    # ufbx's bindings crash on freeing a scene.
    os._exit(0)


if __name__ == "__main__":
    _print_times(*sys.argv[1:])
