"""What a terminal can show. Over SSH few of its variables arrive, so it is asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from raster.options import Size
from raster.output.blocks import CELL_WIDTH

GRAPHICS = ("kitty", "iterm2", "sixel", "blocks", "blocks256")
LAST_QUERY = b"\x1b[c"
LAST_REPLY = re.compile(r"\[\?[\d;]*c")
"""The primary device attributes, which every terminal answers. So nothing waits for a query that was ignored."""

_USUAL_CELL = (8, 16)
_WIDEST_CELL = 20
_SHOW_ITERM2_IMAGES = ("iterm", "wezterm", "mintty")
"""The protocol has no query, so these go by their names. It is preferred there because it takes JPEG."""


@dataclass(frozen=True)
class Capabilities:
    graphics: str = "blocks256"
    cell: Size | None = None
    """In pixels."""
    has_true_color: bool = False
    has_pixel_mouse: bool = False
    answers: bool = False
    largest_sixel: Size = (1 << 16, 1 << 16)

    @property
    def pixels_per_cell(self) -> Size:
        """Of the picture. Block characters can use only a few, and all but sixel can be scaled up."""
        width, height = self.cell or _USUAL_CELL
        across = CELL_WIDTH if self.graphics.startswith("blocks") else width
        across = across if self.graphics == "sixel" else min(across, _WIDEST_CELL)
        return across, max(1, round(across * height / width))


def queries(environment: Mapping[str, str]) -> bytes:
    asked = [
        "\x1b[>0q",  # its name
        "\x1b[16t",  # a cell's size
        "\x1b[?1016$p",  # whether the mouse can report pixels
        "\x1b[?1;1;0S\x1b[?2;1;0S",  # sixel's colours, and its largest image
    ]
    # tmux and screen would take these for a title, or pass them on.
    if not _is_multiplexed(environment):
        asked.append("\x1b[48;2;1;2;3m\x1bP$qm\x1b\\\x1b[m")  # whether a 24-bit colour is kept as it is
        asked.append("\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\")  # kitty's graphics
    # Some terminals print what they do not know, so the line is wiped.
    return "".join([*asked, "\r\x1b[K"]).encode()


def understood(replies: list[str], environment: Mapping[str, str], cell: Size | None) -> Capabilities:
    """`cell` is from the kernel's record of the window, if that has pixels."""

    def reply(pattern: str) -> tuple[str, ...] | None:
        return next((match.groups() for text in replies if (match := re.match(pattern, text))), None)

    name = (reply(r"P>\|(.*)") or [""])[0].lower()
    if told := reply(r"\[6;([1-9]\d{0,2});([1-9]\d{0,2})t"):
        cell = cell or (int(told[1]), int(told[0]))
    (features,) = reply(r"\[\?([\d;]*)c") or [""]
    (registers,) = reply(r"\[\?1;0;(\d{1,9})S") or ["256"]
    largest = reply(r"\[\?2;0;([1-9]\d{2,5});([1-9]\d{2,5})S")
    keeps_color = reply(r"P[01]\$r.*48[:;]2[:;].*1[:;]2[:;]3") is not None
    has_true_color = keeps_color or bool(name) or environment.get("COLORTERM") in ("truecolor", "24bit")
    offered = {
        "iterm2": (name or environment.get("LC_TERMINAL", "").lower()).startswith(_SHOW_ITERM2_IMAGES),
        "kitty": reply(r"_Gi=1;OK") is not None,
        # With fewer colours than a palette of ours, block characters look better.
        "sixel": "4" in features.split(";")[1:] and cell is not None and int(registers) >= 256,
    }
    # tmux claims sixel whether or not the terminal around it has it.
    if _is_multiplexed(environment) or name.startswith("tmux"):
        offered = {}
    graphics = next(filter(offered.get, offered), "blocks" if has_true_color else "blocks256")
    graphics = chosen_graphics(environment) or graphics
    return Capabilities(
        graphics,
        cell,
        has_true_color=graphics != "blocks256",
        has_pixel_mouse=graphics in ("kitty", "sixel") and bool(cell and reply(r"\[\?1016;([123])\$y")),
        answers=any(map(LAST_REPLY.fullmatch, replies)),
        largest_sixel=(int(largest[0]), int(largest[1])) if largest else Capabilities.largest_sixel,
    )


def chosen_graphics(environment: Mapping[str, str]) -> str:
    if (chosen := environment.get("ZOETROPE_GRAPHICS", "").strip().lower()) and chosen not in GRAPHICS:
        raise ValueError(f"ZOETROPE_GRAPHICS is one of {', '.join(GRAPHICS)}, not {chosen!r}")
    return chosen


def _is_multiplexed(environment: Mapping[str, str]) -> bool:
    return environment.get("TERM", "").startswith(("tmux", "screen")) or "TMUX" in environment
