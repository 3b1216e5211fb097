"""A row of a table in which several readers load one file, each in a process of its own."""

import os
import subprocess
import sys
import time
from importlib import import_module

ROUNDS = 3


def print_row(module, label, path, readers):
    """`readers` are keys of the module's LOADERS. Each cell has the best load, and the first with its imports."""
    commands = ([sys.executable, "-m", __spec__.name, module, name, path] for name in readers)
    printed = (subprocess.run(command, capture_output=True, text=True).stdout for command in commands)
    cells = [text.splitlines()[-1] if " ms " in text else "fails" for text in printed]
    print(f"| {label} | {path.stat().st_size / 1e6:.2f} MB | {' | '.join(cells)} |", flush=True)
    path.unlink()


def _print_times(module, name, path):
    load, times = import_module(module).LOADERS[name], []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        load(path)
        times.append(1000 * (time.perf_counter() - start))
    print(f"{min(times):,.1f} ms (first {times[0]:,.0f})", flush=True)
    # ufbx's bindings crash on freeing a scene.
    os._exit(0)


if __name__ == "__main__":
    _print_times(*sys.argv[1:])
