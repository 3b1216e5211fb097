"""A widget dies with its kernel. So under each is a plain picture for the saved notebook, which a live widget hides."""

import base64
import io
import math
import uuid
from typing import Any

from IPython.display import display

from raster.output.pixels import is_opaque
from raster.output.stills import png_bytes, write_image
from viewer.interaction.painter import Picture

_REST = 0.7
"""Seconds for which a picture stays before it is worth keeping."""
_LARGEST_PNG = 100_000
"""Bytes. It crosses the same link as the frames, so past this a fine JPEG is kept."""


class SavedPicture:
    def __init__(self) -> None:
        self.css_class = f"zoetrope-{uuid.uuid4().hex}"
        self._output: Any = None
        self._kept: Picture | None = None
        self._newest: Picture | None = None
        self._width, self._arrived = 0, 0.0

    def follow(self, picture: Picture | None, scale: float, now: float, is_behind: bool) -> float:
        """Returns the seconds until it should be called again. `scale` is the screen's pixels to one of the page's.

        A picture that `is_behind` the view stays only because the link is full, so it has not come to rest.
        """
        is_midway = picture and picture.passes and not picture.is_converged
        if picture and not is_midway and (picture is not self._newest or is_behind):
            self._newest, self._width, self._arrived = picture, round(picture.shot.options.size[0] / scale), now
        if now >= self._arrived + _REST:
            self.keep()
        return math.inf if self._newest is self._kept else self._arrived + _REST - now

    def keep(self) -> None:
        if self._output and self._newest is not self._kept:
            self._output.update(self._bundle(), raw=True)
        self._kept = self._newest

    def display(self) -> None:
        self._output, self._kept = display(self._bundle(), raw=True, display_id=self.css_class), self._newest

    def _bundle(self) -> dict[str, str]:
        assert self._newest is not None
        kind, data = "png", png_bytes(rgba := self._newest.frame.color)
        if len(data) > _LARGEST_PNG and is_opaque(rgba):
            write_image(file := io.BytesIO(), rgba, ".jpg")
            kind, data = "jpeg", file.getvalue()
        source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        image = f'<img class="{self.css_class}" width="{self._width}" alt="A 3D view" src="{source}">'
        return {"text/html": image, "text/plain": "A 3D view"}
