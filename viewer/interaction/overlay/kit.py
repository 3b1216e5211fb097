"""The overlay's colours and building blocks. Sizes are given in points, and `room` in the front end's units."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from viewer.commands.console import printable
from viewer.interaction.metrics import Metrics
from viewer.interaction.view_model import Block, Box, Color, Plate, Polygon, Spot, Text

WHITE = (255, 255, 255)
SOFT = (200, 206, 218)
DIM = (138, 146, 163)
GREEN = (84, 235, 122)
BLUE = (112, 178, 255)
AMBER = (255, 196, 84)
RED = (255, 108, 100)
INK = (14, 16, 22)
SLATE = (62, 69, 88)
GLASS = (*INK, 214)
"""Dark enough for white and green to be read on it over a white picture."""
SHEET = (19, 22, 30, 252)

MARGIN = 10
KEY_HEIGHT = 20
_LONGEST_TEXT = 400

Placed = tuple[Block, int, int]


def stack(width: int, height: int, parts: Iterable[Placed]) -> Block:
    """Blocks from back to front, each with its left and top."""
    parts = list(parts)
    marks = tuple(mark for block, x, y in parts for mark in _moved(block.marks, x, y))
    spots = tuple(spot for block, x, y in parts for spot in _moved(block.spots, x, y))
    return Block(width, height, marks, spots)


def _moved(items: Sequence[Any], x: int, y: int) -> Sequence[Any]:
    """Marks or spots. Each has its box first."""
    return [type(item)(item[0].moved(x, y), *item[1:]) for item in items] if x or y else items


def centred(back: Block, front: Block) -> Block:
    middle = (front, (back.width - front.width) // 2, (back.height - front.height) // 2)
    return stack(back.width, back.height, [(back, 0, 0), middle])


def plate(width: int, height: int, color: Color = GLASS, radius: int = 8) -> Block:
    width, height = max(1, width), max(1, height)
    return Block(width, height, (Plate(Box(0, 0, width, height), color, radius),))


def polygon(width: int, height: int, corners: Iterable[tuple[float, float]], color: Color) -> Block:
    return Block(width, height, (Polygon(Box(0, 0, width, height), tuple(corners), color),))


def clickable(block: Block, kind: str, value: object = None) -> Block:
    """The block's own spots stay in front."""
    return block._replace(spots=(Spot(Box(0, 0, block.width, block.height), kind, value), *block.spots))


@dataclass(frozen=True)
class Kit(Metrics):
    @classmethod
    def of(cls, metrics: Metrics) -> "Kit":
        return cls(**vars(metrics))

    @lru_cache(maxsize=1024)  # noqa: B019
    def text(self, words: str, color: Color = WHITE, size: int = 14, room: int = 4096) -> Block:
        """One line. If wider than `room` it loses its middle, since names of parts often differ only at the end."""
        whole = words = printable(words)[:_LONGEST_TEXT]
        while (width := self.measure(words, size)) > room and len(words) > 1:
            kept = max(0, min(len(words) - 2, len(words) * room // width))
            words = whole[: kept - kept // 3] + "…" + whole[len(whole) - kept // 3 :]
        box = Box(0, 0, width, 1 if self.in_cells else round(1.25 * size))
        return Block(box.width, box.height, (Text(box, words, color, size),) if words else ())

    def wrapped(self, words: str, room: int, size: int = 14) -> list[str]:
        """Broken between words, and within any that is too long for a line, such as a file's path."""
        lines, room = [""], max(room, self.x(40))
        for word in printable(words[: 2 * _LONGEST_TEXT]).split(" "):
            if lines[-1] and self.measure(lines[-1] + word, size) > room:
                lines.append("")
            for letter in word:
                if lines[-1] and self.measure(lines[-1] + letter, size) > room:
                    lines.append("")
                lines[-1] += letter
            lines[-1] += " "
        return [line.rstrip() for line in lines]

    def icon(self, drawn: Block, character: str, color: Color) -> Block:
        return self.text(character, color) if self.in_cells else drawn

    def disc(self, diameter: int, color: Color) -> Block:
        return self.icon(plate(diameter, diameter, color, diameter // 2), "●", color)

    def line(self, start: tuple[int, int], end: tuple[int, int], color: Color, width: float) -> Placed:
        pad = 0 if self.in_cells else math.ceil(width)
        left, top = min(start[0], end[0]) - pad, min(start[1], end[1]) - pad
        x, y, across, down = start[0] - left, start[1] - top, end[0] - start[0], end[1] - start[1]
        size = abs(across) + 2 * pad + 1, abs(down) + 2 * pad + 1
        if self.in_cells:
            steps, dot = max(abs(across), abs(down), 1), self.text("·", color)
            dots = [(dot, x + round(across * n / steps), y + round(down * n / steps)) for n in range(steps + 1)]
            return stack(*size, dots), left, top
        half = width / 2 / (math.hypot(across, down) or 1)
        sides = ((0, 1), (1, 1), (1, -1), (0, -1))
        corners = [
            (x + far * across - side * down * half, y + far * down + side * across * half) for far, side in sides
        ]
        return polygon(*size, corners, color), left, top

    def row(self, blocks: Sequence[Block], gap: int = 0, least_height: int = 0) -> Block:
        """Side by side, centred on one line."""
        height, step = max([self.y(least_height), *(block.height for block in blocks)]), self.x(gap)
        parts, left = [], 0
        for block in blocks:
            parts.append((block, left, (height - block.height) // 2))
            left += block.width + step
        return stack(max(0, left - step), height, parts)

    def card(self, lines: Sequence[Block], color: Color = GLASS, align_right: bool = False) -> Block:
        """Lines one above another, on a plate."""
        width, top, parts = max(line.width for line in lines) + 2 * self.x(11), self.y(6), []
        for line in lines:
            parts.append((line, width - self.x(11) - line.width if align_right else self.x(11), top))
            top += line.height + self.y(2)
        back = plate(width, top + self.y(4), color)
        return stack(back.width, back.height, [(back, 0, 0), *parts])

    def keycap(self, label: str) -> Block:
        letters = self.text(label, WHITE, 13)
        return centred(plate(max(self.x(21), letters.width + 2 * self.x(6)), self.y(KEY_HEIGHT), SLATE, 5), letters)

    def hint(self, key: str, words: str, action: str | None = None) -> Block:
        """Clicking it does what the key does."""
        block = self.row([self.keycap(key), self.text(words, SOFT, 13)], 6)
        return clickable(block, "action", action) if action else block
