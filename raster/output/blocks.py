"""A picture as Unicode block characters, each with two colours, in a terminal's escape codes.

Each cell takes whatever minimizes squared error + price × bytes, as a video coder's blocks do: what it shows already,
or any glyph, with each of its colours either the one last set or the mean of the pixels that it stands for.
"""

import copy

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import device, kernel
from raster.jit.struct import Struct
from raster.jit.types import F32, I32, U8, F32x2, I32x2, U32x2
from raster.output.escapes import put_colors, put_glyph, put_move
from raster.output.pixels import words

CELL_WIDTH, CELL_HEIGHT = 4, 8
"""The points at which a cell is compared with the picture."""
FINEST_PRICE = 0.5
"""At this, no trace of an earlier picture is left in a flat area."""

_POINTS = CELL_WIDTH * CELL_HEIGHT
_UNKNOWN = -1
_FULL = 1
"""The glyph that covers a whole cell. It is never sent: in many fonts it leaves stripes, where a space does not."""
_CELL_BYTES = 64
"""More than a move, two colours and a glyph take."""
_FLAT = 2.0 * _POINTS
"""The squared error below which a cell needs no second colour."""
_QUADRANTS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
"""In binary order: upper left, upper right, lower left, lower right."""


def _glyphs() -> dict[str, Array]:
    """The points that each covers. Only the Block Elements, which every terminal font has. The plain ones are first."""
    y, x = np.divmod(np.arange(_POINTS), CELL_WIDTH)
    quadrant = 2 * (2 * y // CELL_HEIGHT) + 2 * x // CELL_WIDTH
    shapes = {_QUADRANTS[bits]: bits >> quadrant & 1 for bits in (0, 15, *range(1, 15))}
    shapes |= {glyph: y >= CELL_HEIGHT - eighths for eighths, glyph in enumerate("▁▂▃▄▅▆▇", 1)}
    return shapes | {"▎": x < 1, "▊": x < 3}


GLYPHS = _glyphs()


class _Screen(Struct):
    masks: I32x2
    areas: F32
    codes: I32
    """Each glyph's code point."""
    shown: I32x2
    """For each cell: its glyph, foreground and background. A colour is 0xIIBBGGRR, with its palette index on top."""
    columns: int
    left: int
    is_indexed: int
    points: I32x2
    """Scratch: one cell's red, green and blue."""
    sums: F32x2
    """Scratch: those summed under each glyph."""


class BlockScreen:
    """Remembers what the terminal shows, and so sends only what is worth changing."""

    def __init__(self, columns: int, rows: int, true_color: bool, left: int = 0) -> None:
        """`left` is the terminal's column at which the picture starts."""
        masks = np.array(list(GLYPHS.values()), np.int32)
        self._screen = _Screen(
            masks=masks,
            areas=masks.sum(axis=1, dtype=np.float32),
            codes=np.array(list(map(ord, GLYPHS)), np.int32),
            shown=np.full((rows * columns, 3), _UNKNOWN, np.int32),
            columns=columns,
            left=left,
            is_indexed=not true_color,
            points=np.zeros((3, _POINTS), np.int32),
            sums=np.zeros((len(masks), 3), np.float32),
        )
        self._covered = np.zeros(rows * columns, np.uint8)
        self._out = np.empty(rows * (columns + 1) * _CELL_BYTES, np.uint8)

    def cover(self, cells: Array) -> None:
        """Notes that something else is drawn in these (rows, columns) cells, so `update` must leave them alone."""
        self._covered = np.ascontiguousarray(cells, np.uint8).ravel()
        self._screen.shown[cells.ravel()] = _UNKNOWN

    def update(self, rgba: Array, price: float = FINEST_PRICE, limit: float = np.inf) -> bytes:
        """Shows an opaque picture of any size, from the start of its first line. The codes stop just past `limit`."""
        length = _update(self._screen, words(rgba), self._covered, price, limit, self._out)
        return self._out[:length].tobytes()

    def copy(self) -> "BlockScreen":
        """To try an update that may not be sent."""
        twin = copy.copy(self)
        twin._screen = self._screen.copy(shown=self._screen.shown.copy())
        return twin


@kernel
def _update(screen: _Screen, pixels: U32x2, covered: U8, price: float, limit: float, out: U8) -> int:
    shown, columns = screen.shown, screen.columns
    end = cursor_row = cursor_column = 0
    pen = paper = _UNKNOWN
    for cell in range(len(shown)):
        if covered[cell]:
            continue
        if end > limit:
            break
        # Sum the cell's points under each glyph that could matter.
        row, column = cell // columns, cell % columns
        candidates = len(screen.masks) if _sample(screen, pixels, row, column) > max(_FLAT, 8 * price) else 2
        was = shown[cell, 0]
        for glyph in range(len(screen.masks)):
            if glyph < candidates or glyph == was:
                _sum_under(screen, glyph)
        # What is there already is free. Anything else must be worth its bytes.
        least, best, best_pen, best_paper = np.inf, _UNKNOWN, pen, paper
        if was != _UNKNOWN:
            least = _error(shown[cell, 1], _inside(screen, was)) + _error(shown[cell, 2], _outside(screen, was))
        for glyph in range(candidates):
            if glyph == _FULL:
                continue
            ink_cost, ink = _cheapest(pen, _inside(screen, glyph), price, screen.is_indexed)
            ground_cost, ground = _cheapest(paper, _outside(screen, glyph), price, screen.is_indexed)
            cost = ink_cost + ground_cost + price * (3 if glyph else 1)
            if cost < least:
                least, best, best_pen, best_paper = cost, glyph, ink, ground
        if best == _UNKNOWN:
            continue
        # Move there, set the colours that differ, and write the glyph.
        end = put_move(out, end, row - cursor_row, cursor_column, screen.left + column)
        end = put_colors(out, end, best_pen, best_pen != pen, best_paper, best_paper != paper, screen.is_indexed)
        end = put_glyph(out, end, screen.codes[best])
        pen, paper, cursor_row, cursor_column = best_pen, best_paper, row, screen.left + column + 1
        shown[cell, 0], shown[cell, 1], shown[cell, 2] = best, pen, paper
    return end


Region = tuple[float, float, float, float]
"""The red, green and blue of some points, summed, and their number."""


@device
def _sample(screen: _Screen, pixels: U32x2, row: int, column: int) -> float:
    """Fills `points`, and returns their squared distance from their mean."""
    points, rows = screen.points, len(screen.shown) // screen.columns
    down, across = pixels.shape[0] / (rows * CELL_HEIGHT), pixels.shape[1] / (screen.columns * CELL_WIDTH)
    for j in range(CELL_HEIGHT):
        y = int((row * CELL_HEIGHT + j + 0.5) * down)
        for i in range(CELL_WIDTH):
            points[2, j * CELL_WIDTH + i] = pixels[y, int((column * CELL_WIDTH + i + 0.5) * across)]
    spread = 0.0
    for channel in range(3):
        total = squares = np.int32(0)
        for point in range(_POINTS):
            level = np.int32(points[2, point] >> 8 * channel & 0xFF)
            points[channel, point] = level
            total, squares = np.int32(total + level), np.int32(squares + level * level)
        spread += squares - total * total / _POINTS
    return spread


@device
def _sum_under(screen: _Screen, glyph: int) -> None:
    for channel in range(3):
        total = np.int32(0)
        for point in range(_POINTS):
            total = np.int32(total + screen.masks[glyph, point] * screen.points[channel, point])
        screen.sums[glyph, channel] = total


@device
def _inside(screen: _Screen, glyph: int) -> Region:
    sums = screen.sums
    return np.float64(sums[glyph, 0]), np.float64(sums[glyph, 1]), np.float64(sums[glyph, 2]), screen.areas[glyph] + 0.0


@device
def _outside(screen: _Screen, glyph: int) -> Region:
    whole, part = _inside(screen, _FULL), _inside(screen, glyph)
    return whole[0] - part[0], whole[1] - part[1], whole[2] - part[2], whole[3] - part[3]


@device
def _error(color: int, region: Region) -> float:
    """Squared, less the part that is the same for every colour."""
    red, green, blue = color & 0xFF, color >> 8 & 0xFF, color >> 16 & 0xFF
    along = red * region[0] + green * region[1] + blue * region[2]
    return region[3] * (red * red + green * green + blue * blue) - 2 * along


@device
def _cheapest(current: int, region: Region, price: float, is_indexed: int) -> tuple[float, int]:
    """The cost and the colour: the current one, or a new one."""
    if not region[3]:
        return 0.0, current
    share = 1 / region[3]
    red, green, blue = int(region[0] * share + 0.5), int(region[1] * share + 0.5), int(region[2] * share + 0.5)
    fresh = _nearest_of_256(red, green, blue) if is_indexed else red | green << 8 | blue << 16
    cost, kept = _error(fresh, region) + price * (10 if is_indexed else 17), _error(current, region)
    return (kept, current) if current != _UNKNOWN and kept <= cost else (cost, fresh)


@device
def _nearest_of_256(red: int, green: int, blue: int) -> int:
    """In xterm's 6×6×6 cube or its 24 greys. The first 16 entries differ from theme to theme."""
    (r, red_step), (g, green_step), (b, blue_step) = _cube_level(red), _cube_level(green), _cube_level(blue)
    in_cube = r | g << 8 | b << 16 | (36 * red_step + 6 * green_step + blue_step) << 24
    grey_step = min(max((red + green + blue - 9) // 30, 0), 23)
    grey = (8 + 10 * grey_step) * 0x010101 | (216 + grey_step) << 24
    point = (red + 0.0, green + 0.0, blue + 0.0, 1.0)
    return in_cube if _error(in_cube, point) <= _error(grey, point) else grey


@device
def _cube_level(level: int) -> tuple[int, int]:
    step = 0 if level < 48 else max(1, (level - 35) // 40)
    return 55 + 40 * step if step else 0, step


def index_in_256(red: int, green: int, blue: int) -> int:
    return 16 + (_nearest_of_256(red, green, blue) >> 24)
