"""Text at a point of the scene."""

from typing import Any

from numpy.typing import ArrayLike

from raster.marks.anchors import Anchor
from raster.marks.page import Page
from raster.marks.sight import Sight
from raster.options import parse_color
from raster.scene.graph import Node, NodePath


class Label:
    """For `scene.marks`. With `on`, the point is in that node's space and follows it."""

    def __init__(
        self, text: str, point: ArrayLike = (0, 0, 0), on: NodePath | Node | str | None = None, color: Any = None
    ) -> None:
        self.text, self.anchor = str(text), Anchor.at(point, on)
        self.color = None if color is None else tuple(round(255 * part) for part in parse_color(color))

    def draw(self, page: Page, sight: Sight) -> None:
        if (placed := self.anchor.placed(sight.flat)) is not None:
            at = sight.project(page, placed[0])
            page.dot(at, self.color, 5)
            page.label(self.text, at, self.color)
