"""Where a scene's points fall on a page, and the marks of a frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Vector
from raster.caching import cached
from raster.camera.camera import Camera
from raster.marks.colorbar import draw_color_bar
from raster.marks.page import Lettering, Page
from raster.marks.painting import paint, text_width
from raster.marks.units import metres_in
from raster.options import Background, Options, Size
from raster.scene.flat import Flat
from raster.scene.scales import scales_shown

_USUAL_SIDE = 700
_LEAST_SCALE = 0.85


@dataclass(frozen=True, eq=False)
class Sight:
    flat: Flat
    """As it is drawn."""
    assembled: Flat
    """The same moment before it was exploded, which is what sizes are taken from."""
    camera: Camera
    options: Options
    up: Vector
    stated_unit: float | None
    """The scene's `metres_per_unit`."""
    marks: tuple[Any, ...] = ()

    @property
    def section(self) -> tuple[float, ...] | None:
        """A unit normal and an offset. What lies on the side that the normal points to is cut away."""
        return None if (plane := getattr(self.flat, "plane", None)) is None else tuple(plane.tolist())

    @property
    def metres_per_unit(self) -> float | None:
        return metres_in(self.options.units, self.stated_unit)

    def draw(self, page: Page) -> None:
        """Puts its marks on a page that is stretched over the picture."""
        for scale in scales_shown(self.flat, self.options.color_bar):
            draw_color_bar(page, scale)
        if self.options.dimensions:
            from raster.marks.overall import draw_overall_sizes

            draw_overall_sizes(page, self)
        for mark in self.marks:
            mark.draw(page, self)

    def paint(self, color: Array) -> None:
        page, scale = page_over(self.options.size, self.options.background)
        self.draw(page)
        paint(color, page.shapes(), scale)

    def project(self, page: Page, points: ArrayLike) -> Array:
        """(…, 3) in the world → (…, 2) on the page, or NaN behind the eye."""
        clip = (np.asarray(points, float) - self.camera.eye) @ self._to_clip[:3] + self._to_clip[3]
        return np.asarray(clip[..., :2] * page.size / np.where(clip[..., 3:] > 0, clip[..., 3:], np.nan))

    @cached
    def _to_clip(self) -> Array:
        """For rows, from the eye, to shares of the picture."""
        projection = self.camera.projection(self.options.size).T / (*self.options.size, 1, 1)
        return np.vstack([self.camera.axes.T @ projection[:3], projection[3]])

    def segments(self, page: Page, ends: ArrayLike) -> Array:
        """(…, 2, 3) → (…, 2, 2), each cut where it passes behind the eye."""
        given = np.asarray(ends, float)
        lead = self._lead(given)[..., None] - 1e-4 * self.camera.distance
        other = lead[..., ::-1, :]
        share = np.divide(lead, lead - other, out=0 * lead, where=(lead < 0) & (other > 0))
        return self.project(page, given + share * (given[..., ::-1, :] - given))

    def path(self, page: Page, points: Array) -> Array:
        """(n, 3) → (n − 1, 2, 2): the segments from each to the next."""
        return self.segments(page, np.stack([points[:-1], points[1:]], axis=1))

    def _lead(self, points: Array) -> Array:
        """How far ahead of the eye."""
        camera = self.camera
        lead = (camera.eye - points) @ camera.axes[2]
        return np.full_like(lead, camera.distance) if camera.is_orthographic else np.asarray(lead)


def scale_for(size: Size) -> float:
    """The pixels in a point. Marks grow with a picture, but stay legible in a small one."""
    return max(_LEAST_SCALE, round(4 * (size[0] * size[1]) ** 0.5 / _USUAL_SIDE) / 4)


def page_over(size: Size, background: Background = ()) -> tuple[Page, float]:
    """A page for a picture of this many pixels, and the scale to `paint` its shapes at."""
    scale = scale_for(size)
    lettering = Lettering(lambda words, points: text_width(words, points * scale) / scale)
    return Page((max(1, round(size[0] / scale)), max(1, round(size[1] / scale))), lettering, background), scale
