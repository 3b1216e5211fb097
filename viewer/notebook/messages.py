"""What passes between the kernel and `view.js`."""

import io
import math
import unicodedata
from functools import partial
from typing import Any

from PIL import Image

from raster.arrays import Array
from raster.output.pixels import on_white
from raster.output.stills import png_bytes, write_image
from viewer.interaction import events
from viewer.interaction.bindings import key_name
from viewer.interaction.metrics import Metrics
from viewer.interaction.painter import REST, Picture
from viewer.interaction.view_model import Piece, ViewModel
from viewer.link import Link

_SHARP_BUDGETS = 4
"""A PNG that takes more of the link than this gives way to a fine JPEG."""
_ROUGH_QUALITY = 75


def event_of(message: dict[str, Any]) -> events.Event:
    held, (x, y) = frozenset(message.get("held", ())), message.get("at", (0, 0))
    match message["kind"]:
        case "keydown":
            typed = message["key"] if len(message["key"]) == 1 else ""
            return events.KeyDown(_key(message["name"]), held, typed, message["repeated"])
        case "keyup":
            return events.KeyUp(_key(message["name"]), held)
        case "pointerdown":
            return events.MouseDown(f"mouse{message['button'] + 1}", (x, y), held)
        case "pointerup":
            return events.MouseUp(f"mouse{message['button'] + 1}", (x, y))
        case "pointermove":
            return events.MouseMove((x, y), (message["step"][0], message["step"][1]))
        case "wheel":
            return events.Wheel(message["notches"], held)
        case "layout":
            return events.KeyboardLayout(message["keysAt"])
        case "resize":
            scale, widths = message["scale"], tuple(message["widths"])
            return events.Resize((max(x, 1), max(y, 1)), Metrics((scale, scale), measure=partial(_width, widths)))
    return events.FocusLost()


def _key(name: str) -> str:
    return "space" if name == " " else key_name(name)


def _width(widths: tuple[float, ...], words: str, size: int) -> int:
    """`widths` are the browser's, for ASCII, in ems. It squeezes a line for which the guess at the rest is short."""
    wide = (unicodedata.east_asian_width(letter) in "WF" for letter in words)
    ems = (
        widths[ord(letter)] if letter.isascii() else 1 if is_wide or letter == "…" else 0.62
        for letter, is_wide in zip(words, wide, strict=True)
    )
    return math.ceil(size * sum(ems))


class Updates:
    """Turns each view-model into a message with what has changed, and perhaps a picture's file."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._shown: ViewModel | None = None
        self._overlay: ViewModel | None = None
        self._is_sharp, self._changed_at = True, -math.inf
        self._is_costly = False
        """Whether a sharp picture holds the link for so long that only the last pass of refinement is sent."""
        self._density = 0.1
        """Bytes for each pixel of the last rough picture."""

    def repeat_overlay(self) -> None:
        self._overlay = None

    def patience(self, now: float) -> float:
        """Seconds until the picture on show should be sent again, sharp."""
        picture = self._shown and self._shown.picture
        return math.inf if self._is_sharp or not picture or picture.is_rough else max(self._changed_at + REST - now, 0)

    def next(self, view: ViewModel, now: float) -> tuple[dict[str, Any], list[bytes]]:
        shown, self._shown, files = self._shown, view, []
        picture, before = view.picture, shown and shown.picture
        is_skipped = self._is_costly and self._is_sharp and _is_midway(picture, before)
        if picture and picture is not before and not is_skipped:
            self._is_sharp = False
            if before and (picture.is_rough or not picture.shot.same_picture(before.shot)):
                self._changed_at = now
                files = [self._rough(picture)]
        if picture and self.patience(now) == 0:
            self._is_sharp, files = True, [self._sharp(picture.frame.color)]
        message, self._overlay = _overlay(view, self._overlay), view
        return message | ({"sharp": self._is_sharp} if files else {}), files

    def _rough(self, picture: Picture) -> bytes:
        image = Image.fromarray(on_white(picture.frame.color)).convert("RGB")
        shrink = math.sqrt(image.width * image.height * self._density / self._link.budget(True, picture.seconds))
        if shrink > 1.1:
            image = image.resize([math.ceil(side / shrink) for side in image.size], Image.Resampling.BOX)
        image.save(file := io.BytesIO(), "JPEG", quality=_ROUGH_QUALITY)
        self._density = file.tell() / (image.width * image.height)
        return file.getvalue()

    def _sharp(self, rgba: Array) -> bytes:
        self._is_costly = len(png := png_bytes(rgba)) > _SHARP_BUDGETS * self._link.budget(is_moving=False)
        if not self._is_costly:
            return png
        write_image(file := io.BytesIO(), rgba, ".jpg")
        return min(png, file.getvalue(), key=len)


def _is_midway(picture: Picture | None, before: Picture | None) -> bool:
    return bool(picture and before and picture.shot is before.shot and picture.passes and not picture.is_converged)


def _overlay(view: ViewModel, sent: ViewModel | None) -> dict[str, Any]:
    """A piece that the browser already has is given by its place among those."""
    if sent and view[1:] == sent[1:]:
        return {}
    known = sent.pieces if sent else ()
    pieces = [known.index(piece) if piece in known else _piece(piece) for piece in view.pieces]
    return {"box": view.box, "backdrop": view.backdrop, "pieces": pieces, "holdsCursor": view.holds_cursor}


def _piece(piece: Piece) -> dict[str, Any]:
    marks = [{"kind": type(mark).__name__, **mark._asdict()} for mark in piece.block.marks]
    return {"left": piece.left, "top": piece.top, "opacity": piece.opacity, "marks": marks}
