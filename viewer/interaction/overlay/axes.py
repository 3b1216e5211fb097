"""The world's axes as the camera sees them. A click on an end looks from there."""

from raster.camera.camera import Camera
from viewer.interaction.overlay.kit import BLUE, GREEN, INK, RED, WHITE, Kit, Placed, centred, clickable, stack
from viewer.interaction.view_model import Block

_COLORS = (RED, GREEN, BLUE)
_ARM = 27
_END = 18


def indicator(kit: Kit, camera: Camera, hovered: object) -> Block:
    middle = kit.x(_ARM + _END / 2 + 2), kit.y(_ARM + _END / 2 + 2)
    ends = [(axis, sign) for axis in range(3) for sign in (1, -1)]
    parts: list[Placed] = [] if kit.in_cells else [(kit.disc(2 * middle[0], (*INK, 120)), 0, 0)]
    for axis, sign in sorted(ends, key=lambda end: end[1] * camera.axes[2, end[0]]):
        right, up, _ = (sign * _ARM * camera.axes[:, axis]).tolist()
        x, y = middle[0] + kit.x(right), middle[1] - kit.y(up)
        color = WHITE if hovered == (axis, sign) else _COLORS[axis]
        if sign > 0:
            parts.append(kit.line(middle, (x, y), _COLORS[axis], 2))
            end = kit.icon(centred(kit.disc(_END, color), kit.text("XYZ"[axis], INK, 12)), "XYZ"[axis], color)
        else:
            end = kit.icon(centred(Block(_END, _END), kit.disc(_END - 6, (*color, 170))), "○", color)
        parts.append((clickable(end, "axis", (axis, sign)), x - end.width // 2, y - end.height // 2))
    return stack(2 * middle[0] + 1, 2 * middle[1] + 1, parts)
