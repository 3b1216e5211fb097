"""Timing whole processes, and the memory of all that they start. Linux only."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ZOETROPE = (sys.executable, ROOT / "main.py")
PYVISTA = (sys.executable, ROOT / "benchmarks" / "with_pyvista.py")
_SECONDS_BETWEEN_SAMPLES = 0.01


@dataclass(frozen=True)
class Run:
    seconds: float
    memory: list[float]
    """MiB, sampled as it ran: the resident peaks so far of the process and its children, added up."""


def measure(command: Sequence[object], **variables: str) -> Run:
    """From start to exit, with no display and no user's settings."""
    # An installed package has its bytecode, so a checkout may write its own.
    environment = {name: os.environ[name] for name in os.environ.keys() - {"DISPLAY", "PYTHONDONTWRITEBYTECODE"}}
    environment |= {"ZOETROPE_SETTINGS": os.devnull, **variables}
    memory: list[float] = []
    ended = threading.Event()
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )

    def sample() -> None:
        # The kernel's figure at exit will not do: a child inherits the peak of the process that started it.
        while not ended.wait(_SECONDS_BETWEEN_SAMPLES):
            memory.append(_peak(process.pid))

    threading.Thread(target=sample).start()
    try:
        errors = process.communicate()[1]
    finally:
        ended.set()
    if process.returncode:
        raise RuntimeError(f"{process.args!r} failed: {errors.decode()[-2000:]}")
    return Run(time.perf_counter() - start, memory)


def _peak(pid: int) -> float:
    with suppress(OSError):
        if own := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            children = " ".join(file.read_text() for file in Path(f"/proc/{pid}").glob("task/*/children")).split()
            return int(own[1]) / 1024 + sum(_peak(int(child)) for child in children)
    return 0.0
