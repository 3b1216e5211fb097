"""Running one kernel over a range of elements on several threads."""

from typing import Any

from raster.jit.kernel import Kernel
from raster.jit.threads import run_parallel
from raster.jit.types import LANES

FACES_PER_THREAD = 40_000
"""For fewer, waking a thread takes longer than the work."""


def share(threads: int, count: int, kernel: Kernel[..., None], *arguments: Any) -> None:
    """The kernel's last two parameters are its first element, which starts a vector, and the end of its elements."""
    step = LANES * (count // (LANES * threads) + 1)
    run_parallel(lambda part: kernel(*arguments, part * step, min((part + 1) * step, count)), threads)
