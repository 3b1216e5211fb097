"""What a pass does to each tile."""

from typing import Any, NamedTuple

from raster.jit.kernel import Kernel
from raster.jit.struct import Struct


class Step(NamedTuple):
    """A kernel `(record, tile)`, and its record. One that needs none takes an unused integer."""

    kernel: Kernel[..., Any]
    record: Struct | None = None
    everywhere: bool = False
    """Whether it draws in tiles that hold no items, too."""
