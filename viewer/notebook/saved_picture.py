"""A widget dies with its kernel. So under each is a plain picture for the saved notebook, which a live widget hides."""

import base64
import math
import uuid
from typing import Any

from IPython.display import display

from raster.output.stills import png_bytes
from viewer.interaction.painter import Picture

_REST = 0.7
"""Seconds for which a picture stays before it is worth keeping."""


class SavedPicture:
    def __init__(self) -> None:
        self.css_class = f"zoetrope-{uuid.uuid4().hex}"
        self._output: Any = None
        self._kept: Picture | None = None
        self._newest: Picture | None = None
        self._width, self._arrived = 0, 0.0

    def follow(self, picture: Picture | None, scale: float, now: float) -> float:
        """Returns the seconds until it should be called again. `scale` is the screen's pixels to one of the page's."""
        if picture and picture is not self._newest:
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
        source = "data:image/png;base64," + base64.b64encode(png_bytes(self._newest.frame.color)).decode()
        image = f'<img class="{self.css_class}" width="{self._width}" alt="A 3D view" src="{source}">'
        return {"text/html": image, "text/plain": "A 3D view"}
