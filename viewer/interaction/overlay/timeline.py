"""The bar that plays, steps and scrubs a clip."""

from functools import lru_cache

from viewer.interaction.overlay.kit import (
    BLUE,
    DIM,
    SLATE,
    SOFT,
    WHITE,
    Kit,
    centred,
    clickable,
    plate,
    polygon,
    stack,
)
from viewer.interaction.player import Player
from viewer.interaction.view_model import Block

_HEIGHT = 24
_SHORTEST_TRACK = 90
_KNOB = 12


def timeline(kit: Kit, player: Player, room: int) -> Block:
    """Its parts give way, last first, until the track has room."""
    clip, count = player.clip, len(player.clips)
    name = "No clip" if clip is None else clip.name or "Clip"
    name += f"  {player.index + 1} of {count}" * (clip is not None and count > 1)
    digits = len(length := f"{player.length:.2f}")
    # Running hundredths could not be read, and would be lettered anew for every frame.
    clock = kit.text(f"{player.elapsed:.{1 if player.is_playing else 2}f} / {length} s", SOFT, 13)
    clock = clock._replace(width=kit.text(f"{'0' * digits} / {length} s", SOFT, 13).width)
    buttons, labels = _buttons(kit, player.is_playing), [clock, *_labels(kit, name, player.speed)]
    while True:
        left, right = kit.row(buttons), kit.row(labels, 12)
        width = room - left.width - right.width - kit.x(22) - 2 * kit.x(10)
        if width >= kit.x(_SHORTEST_TRACK) or not labels:
            break
        labels.pop(min(1, len(labels) - 1))
    share = player.elapsed / player.length if player.length else 0.0
    return kit.card([kit.row([left, track(kit, max(width, kit.x(24)), share), right], 10)])


@lru_cache(maxsize=2)
def _buttons(kit: Kit, is_playing: bool) -> list[Block]:
    def arrow(back: float, tip: float) -> Block:
        return polygon(12, 12, [(back, 0.5), (tip, 6), (back, 11.5)], WHITE)

    def bars(*lefts: int) -> list[tuple[Block, int, int]]:
        return [(plate(5 - 3 // len(lefts), 12, WHITE, 1), left, 0) for left in lefts]

    icons = {
        "step_back": (stack(12, 12, [(arrow(11, 3), 0, 0), *bars(0)]), "‹"),
        "play_clip": (stack(12, 12, bars(1, 7)), "‖") if is_playing else (arrow(2, 12), "▸"),
        "step_forward": (stack(12, 12, [(arrow(1, 9), 0, 0), *bars(10)]), "›"),
    }
    return [
        clickable(centred(Block(kit.x(26), kit.y(_HEIGHT)), kit.icon(*icon, WHITE)), "action", action)
        for action, icon in icons.items()
    ]


@lru_cache(maxsize=2)
def _labels(kit: Kit, name: str, speed: float) -> tuple[Block, Block]:
    slower, faster = (clickable(kit.keycap(sign), "action", way) for sign, way in (("-", "slower"), ("+", "faster")))
    pace = centred(Block(kit.x(40), kit.y(_HEIGHT)), kit.text(f"{speed:g}x", SOFT, 13))
    title = kit.row([kit.text(name, BLUE, 14, kit.x(170))], 0, _HEIGHT)
    return kit.row([slower, pace, faster]), clickable(title, "action", "next_clip")


def track(kit: Kit, width: int, share: float, kind: str = "timeline") -> Block:
    knob, height = kit.disc(_KNOB, WHITE), kit.y(_HEIGHT)
    gone = round(share * (width - knob.width))
    rails = [
        kit.icon(plate(length, 4, color, 2), "─" * length, DIM if color is SLATE else color)
        for length, color in ((width, SLATE), (gone + 1, BLUE))
    ]
    parts = [
        (block, left, (height - block.height) // 2) for block, left in zip((*rails, knob), (0, 0, gone), strict=True)
    ]
    return clickable(stack(width, height, parts), kind, knob.width)
