"""The world's axes as the camera sees them. A click on an end looks from there."""

from functools import lru_cache
from itertools import product

from raster.camera.camera import Camera
from viewer.interaction.events import Point
from viewer.interaction.overlay.kit import BLUE, GREEN, INK, RED, WHITE, Kit, Placed, centred, clickable, stack
from viewer.interaction.view_model import Block

_COLORS = (RED, GREEN, BLUE)
_ARM = 27
_END = 18


def indicator(kit: Kit, camera: Camera, hovered: object) -> Block:
    across, up, back = camera.axes.tolist()
    places = [(kit.x(_ARM * right), kit.y(_ARM * rise)) for right, rise in zip(across, up, strict=True)]
    ends = sorted(product(range(3), (1, -1)), key=lambda end: end[1] * back[end[0]])
    return _indicator(kit, tuple(places), tuple(ends), hovered if hovered in ends else None)


@lru_cache(maxsize=1)
def _indicator(kit: Kit, places: tuple[Point, ...], ends: tuple[tuple[int, int], ...], hovered: object) -> Block:
    """`places` are those of the positive ends, and `ends` run from back to front."""
    middle = kit.x(_ARM + _END / 2 + 2), kit.y(_ARM + _END / 2 + 2)
    parts: list[Placed] = [] if kit.in_cells else [(kit.disc(2 * middle[0], (*INK, 120)), 0, 0)]
    for axis, sign in ends:
        x, y = middle[0] + sign * places[axis][0], middle[1] - sign * places[axis][1]
        color = WHITE if hovered == (axis, sign) else _COLORS[axis]
        if sign > 0:
            parts.append(kit.line(middle, (x, y), _COLORS[axis], 2))
            end = kit.icon(centred(kit.disc(_END, color), kit.text("XYZ"[axis], INK, 12)), "XYZ"[axis], color)
        else:
            end = kit.icon(centred(Block(_END, _END), kit.disc(_END - 6, (*color, 170))), "○", color)
        parts.append((clickable(end, "axis", (axis, sign)), x - end.width // 2, y - end.height // 2))
    return stack(2 * middle[0] + 1, 2 * middle[1] + 1, parts)
