"""One picture among the terminal's lines of text, for `-o -`."""

import os
import shutil
import sys
from contextlib import closing, suppress

import numpy as np
from PIL import Image

from raster.arrays import Array
from raster.options import Size
from raster.output.blocks import BlockScreen
from raster.output.pixels import on_white
from raster.output.stills import png_bytes
from viewer.terminal import images
from viewer.terminal.capabilities import Capabilities, understood

_PROMPT_LINES = 3


class Printer:
    def __init__(self) -> None:
        self._terminal = _capabilities()

    def fitted(self, size: Size) -> Size:
        """The largest of this shape that fits on the screen. Real pixels are never enlarged."""
        (columns, rows), (across, down) = shutil.get_terminal_size(), self._terminal.pixels_per_cell
        room = np.array([columns * across, max(1, rows - _PROMPT_LINES) * down])
        room = np.minimum(room, self._terminal.largest_sixel) if self._terminal.graphics == "sixel" else room
        width, height = np.maximum(np.multiply(size, min(1, *room / size)).round().astype(int), 1).tolist()
        return width, height

    def print(self, rgba: Array) -> None:
        terminal, size = self._terminal, (rgba.shape[1], rgba.shape[0])
        columns, rows = np.maximum(np.rint(np.divide(size, terminal.pixels_per_cell)), 1).astype(int).tolist()
        if terminal.graphics == "kitty":
            codes = images.kitty_image(png_bytes(rgba), (columns, rows), "C=1,")
        elif terminal.graphics == "iterm2":
            codes = images.iterm2_image(png_bytes(rgba), (columns, rows))
        elif terminal.graphics == "sixel":
            rows = -(-size[1] // terminal.pixels_per_cell[1])
            codes = images.Palette(opaque := on_white(rgba)).sixel(Image.fromarray(opaque))
        else:
            codes = BlockScreen(columns, rows, terminal.has_true_color).update(on_white(rgba)) + b"\x1b[m"
        # Room is made first, since terminals differ in how an image scrolls them and where it leaves the cursor.
        sys.stdout.buffer.write(b"\n" * rows + b"\x1b[%dA\x1b7%s\x1b8\x1b[%dB" % (rows, codes, rows))


def _capabilities() -> Capabilities:
    """As far as they can be known: not on Windows, nor from a job in the background."""
    with suppress(OSError):
        from viewer.terminal.device import Device

        with closing(Device()) as device:
            if device.is_ours:
                with device.raw():
                    return device.capabilities()[0]
    return understood([], os.environ, None)
