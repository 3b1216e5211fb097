"""Canvases of real pixels. They send the boxes of cells that changed, going round the text, which images may wipe.

Where the budget would leave a moving image coarser than block characters, those stand in until the view rests.
"""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby, product

import numpy as np
from PIL import Image

from raster.arrays import Array
from raster.options import Size
from raster.output.pixels import box_around, words
from viewer.interaction.view_model import Box
from viewer.terminal import images
from viewer.terminal.canvas import BlockCanvas
from viewer.terminal.capabilities import Capabilities
from viewer.terminal.text import move_to


class ImageCanvas(ABC):
    _MOST_SHRINK = 6.0

    def __init__(self, terminal: Capabilities, cells: Box) -> None:
        self._terminal, self._cells, self._cell = terminal, cells, terminal.pixels_per_cell
        self._rgba: Array = np.zeros((0, 0, 4), np.uint8)
        self._covered = np.ones((cells.height, cells.width), bool)
        self._changed, self._rough = self._covered.copy(), self._covered.copy()
        self._blocks, self._in_blocks = BlockCanvas(terminal, cells), ~self._covered
        self._palette: images.Palette | None = None
        self._palette_is_old = True
        self._density = {"rough": 0.3, "sharp": 0.3}
        """Bytes for each pixel that was sent lately."""

    @property
    def is_sharp(self) -> bool:
        return not ((self._changed | self._rough) & ~self._covered).any()

    def take(self, rgba: Array) -> None:
        before, self._rgba, self._palette_is_old = self._rgba, rgba, True
        changed = words(rgba) != words(before) if rgba.shape == before.shape else np.ones((1, 1), bool)
        for axis, count in reversed(list(enumerate(self._covered.shape))):
            # In a picture of reduced size, a cell's last pixel may be the next cell's first.
            edges = np.arange(count + 1) * changed.shape[axis]
            last = changed.take((edges[1:] - 1) // count, axis)
            changed = np.logical_or.reduceat(changed, edges[:-1] // count, axis) | last
        self._changed |= changed
        self._blocks.take(rgba)

    def draw(self, covered: Array, budget: float) -> bytes:
        bared, self._covered = self._covered & ~covered, covered
        self._changed |= bared
        self._in_blocks &= ~covered
        self._blocks.cover(~self._in_blocks)
        if not (boxes := list(self._boxes(self._changed))):
            return b""
        area = self._area(boxes)
        for _ in range(3):
            fits_whole = area * self._density["sharp"] <= budget
            shrink = 1.0 if fits_whole else max(math.sqrt(area * self._density["rough"] / budget), 1.2)
            if shrink > self._MOST_SHRINK:
                return self._draw_in_blocks(boxes, budget)
            parts = [self._encoded(box, shrink) for box in boxes]
            self._density["sharp" if fits_whole else "rough"] = sum(map(len, parts)) * shrink**2 / area
            if sum(map(len, parts)) < 1.3 * budget:
                break
        sent = (self._send(box, part, shrink > 1) for box, part in zip(boxes, parts, strict=True))
        return self._blanked(bared) + b"".join(sent)

    def _draw_in_blocks(self, boxes: list[Box], budget: float) -> bytes:
        for cells in map(_slices, boxes):
            self._changed[cells], self._rough[cells], self._in_blocks[cells] = False, True, True
        return self._blocks.draw(~self._in_blocks, budget)

    def _blanked(self, cells: Array) -> bytes:
        runs = ((row, *run) for row in np.flatnonzero(cells.any(axis=1)).tolist() for run in _runs(cells[row]))
        codes = b"".join(self._move(left, row) + b"\x1b[%dX" % (right - left) for row, left, right in runs)
        return codes and b"\x1b[m" + codes

    def sharpen(self, budget: float) -> bytes:
        wanted = (self._changed | self._rough) & ~self._covered
        pixels = np.cumsum(wanted.sum(axis=1)) * math.prod(self._cell)
        # A band of plain background says little about the rows below it, so a band that proves too big is cut.
        for _ in range(3):
            wanted[max(np.searchsorted(pixels * self._density["sharp"], budget), np.argmax(pixels > 0) + 1) :] = False
            boxes = list(self._boxes(wanted))
            parts = [self._encoded(box, 1) for box in boxes]
            size = sum(map(len, parts))
            self._density["sharp"] = max(size / max(self._area(boxes), 1), 0.7 * self._density["sharp"])
            if size < 1.5 * budget:
                break
        return b"".join(self._send(box, part, False) for box, part in zip(boxes, parts, strict=True))

    def erase(self) -> bytes:
        return b""

    def _area(self, boxes: list[Box]) -> int:
        return sum(box.width * box.height for box in boxes) * math.prod(self._cell)

    def _boxes(self, wanted: Array) -> Iterator[Box]:
        """A few that hold all the wanted cells and no covered one."""
        top = 0
        for _, alike in groupby(self._covered, key=bytes):
            bottom = top + len(list(alike))
            for left, right in _runs(~self._covered[top]):
                if wanted[top:bottom, left:right].any():
                    rows, columns = box_around(wanted[top:bottom, left:right])
                    box = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
                    yield from self._split(box.moved(left, top))
            top = bottom

    def _split(self, box: Box) -> Iterator[Box]:
        yield box

    def _encoded(self, box: Box, shrink: float) -> bytes:
        (height, width, _), (rows, columns) = self._rgba.shape, self._covered.shape
        x0, x1 = box.left * width / columns, box.right * width / columns
        y0, y1 = box.top * height / rows, box.bottom * height / rows
        size = max(1, round(box.width * self._cell[0] / shrink)), max(1, round(box.height * self._cell[1] / shrink))
        whole = Image.frombuffer("RGBX", (width, height), self._rgba, "raw", "RGBX", 0, 1)
        picture = whole.resize(size, Image.Resampling.BOX, (x0, y0, x1, y1)).convert("RGB")
        return self._image(picture, (box.width, box.height), shrink > 1)

    def _colors(self, is_rough: bool) -> images.Palette:
        """Choosing takes too long for every frame of a moving view."""
        if self._palette is None or (self._palette_is_old and not is_rough):
            self._palette, self._palette_is_old = images.Palette(self._rgba), False
        return self._palette

    @abstractmethod
    def _image(self, picture: Image.Image, cells: Size, is_rough: bool) -> bytes: ...

    def _send(self, box: Box, image: bytes, is_rough: bool) -> bytes:
        cells = _slices(box)
        self._changed[cells], self._rough[cells], self._in_blocks[cells] = False, is_rough, False
        return self._move(box.left, box.top) + image

    def _move(self, column: int, row: int) -> bytes:
        return move_to(self._cells.left + column, self._cells.top + row)


class SixelCanvas(ImageCanvas):
    _MOST_SHRINK = 1.0  # a terminal cannot scale sixels

    def _image(self, picture: Image.Image, cells: Size, is_rough: bool) -> bytes:
        return self._colors(is_rough).sixel(picture)

    def _split(self, box: Box) -> Iterator[Box]:
        width, height = (
            max(1, most // side) for most, side in zip(self._terminal.largest_sixel, self._cell, strict=True)
        )
        for top, left in product(range(box.top, box.bottom, height), range(box.left, box.right, width)):
            yield Box(left, top, min(width, box.right - left), min(height, box.bottom - top))


class Iterm2Canvas(ImageCanvas):
    def _image(self, picture: Image.Image, cells: Size, is_rough: bool) -> bytes:
        file = images.file_of(picture, format="JPEG", quality=70) if is_rough else images.png_of(picture)
        return images.iterm2_image(file, cells)


class KittyCanvas(ImageCanvas):
    """Its images are a layer apart from the cells: each stays until it is deleted, and a higher number lies on top."""

    def __init__(self, terminal: Capabilities, cells: Box) -> None:
        super().__init__(terminal, cells)
        self._number = random.SystemRandom().randrange(1 << 20, 1 << 30)
        self._placed: dict[int, Box] = {}
        self._on_top = np.zeros(self._covered.shape, np.int64)

    def draw(self, covered: Array, budget: float) -> bytes:
        # Terminals differ on whether a cell's background hides an image, so none is left under text.
        deletions = self._deleted([number for number, box in self._placed.items() if covered[_slices(box)].any()])
        return deletions + super().draw(covered, budget * 3 / 4)  # the files are sent as base64

    def erase(self) -> bytes:
        return self._deleted(list(self._placed))

    def _draw_in_blocks(self, boxes: list[Box], budget: float) -> bytes:
        return self.erase() + super()._draw_in_blocks(list(self._boxes(self._changed)), budget)

    def _image(self, picture: Image.Image, cells: Size, is_rough: bool) -> bytes:
        return images.png_of(self._colors(is_rough).indexed(picture) if is_rough else picture)

    def _send(self, box: Box, image: bytes, is_rough: bool) -> bytes:
        self._number += 1
        self._placed[self._number], self._on_top[_slices(box)] = box, self._number
        blocks = np.zeros_like(self._in_blocks)
        blocks[_slices(box)] = self._in_blocks[_slices(box)]
        image = images.kitty_image(image, (box.width, box.height), f"i={self._number},z=-1,C=1,")
        hidden = np.setdiff1d(list(self._placed), self._on_top).tolist()
        return super()._send(box, image, is_rough) + self._blanked(blocks) + self._deleted(hidden)

    def _deleted(self, numbers: list[int]) -> bytes:
        for number in numbers:
            del self._placed[number]
            self._changed |= self._on_top == number
        return b"".join(map(images.kitty_deletion, numbers))


def _slices(box: Box) -> tuple[slice, slice]:
    return slice(box.top, box.bottom), slice(box.left, box.right)


def _runs(marked: Array) -> list[list[int]]:
    """The start and the end of each."""
    runs: list[list[int]] = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()
    return runs
