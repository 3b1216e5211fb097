"""Holds a picture against a reference: how many pixels differ, where, and which classic mistake would do that."""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.course.causes import find_causes
from raster.course.symptoms import differing, gaps

TOLERANCE = 2
"""Levels out of 255."""
MATCHING = 99.9
"""The percentage of pixels that must be within the tolerance."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """Of two (h, w, 3 or 4) uint8 pictures. str() is the report."""

    mine: Array
    reference: Array
    tolerance: int = TOLERANCE
    matching: float = MATCHING

    def __post_init__(self) -> None:
        for picture in (self.mine, self.reference):
            if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] not in (3, 4) or not picture.size:
                raise ValueError(f"a picture is (h, w, 3 or 4) uint8, not {picture.shape} {picture.dtype}")
        (height, width), (other_height, other_width) = self.mine.shape[:2], self.reference.shape[:2]
        if (height, width) != (other_height, other_width):
            swapped = ": width and height are swapped" * ((height, width) == (other_width, other_height))
            raise ValueError(f"the sizes differ, {width}×{height} against {other_width}×{other_height}{swapped}")
        has_alpha = any(
            picture.shape[2] == 4 and picture[..., 3].min() < 255 for picture in (self.mine, self.reference)
        )
        for name in ("mine", "reference"):
            picture = getattr(self, name)
            object.__setattr__(self, name, _seen(picture) if has_alpha else np.ascontiguousarray(picture[..., :3]))

    @cached
    def wrong(self) -> Array:
        """(h, w): the pixels with a channel past the tolerance."""
        return differing(self.mine, self.reference, self.tolerance)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.wrong))

    @property
    def allowed(self) -> int:
        """How many pixels may differ."""
        return int(round(self.wrong.size * (100 - self.matching) / 100, 6))

    @property
    def passed(self) -> bool:
        return self.count <= self.allowed

    @cached
    def worst(self) -> tuple[int, int]:
        """The column and row of the greatest difference."""
        row, column = np.unravel_index(gaps(self.mine, self.reference).argmax(), self.wrong.shape)
        return int(column), int(row)

    @cached
    def causes(self) -> list[str]:
        return [] if self.passed else find_causes(self.mine, self.reference, self.tolerance, self.allowed)

    def picture(self) -> Array:
        """(h, w, 3): the reference in pale grey, with differences from yellow (slight) to red (128 levels or more)."""
        grey = (160 + self.reference[..., :3] @ np.array([0.11, 0.22, 0.04], np.float32)).astype(np.uint8)
        picture = np.repeat(grey[..., None], 3, axis=2)
        strength = np.minimum(gaps(self.mine[self.wrong], self.reference[self.wrong]) / 128, 1)
        picture[self.wrong] = (255, 190, 0) - np.multiply.outer(strength, (35, 190, 0))
        return picture

    def __str__(self) -> str:
        verdict = "match" if self.passed else "different"
        share = f"{self.count:,} of {self.wrong.size:,} pixels ({self.count / self.wrong.size:.3%})"
        lines = [f"{verdict}: {share} differ by more than {self.tolerance}/255; up to {self.allowed:,} may"]
        if self.count:
            columns, rows = (np.flatnonzero(self.wrong.any(axis=axis)) for axis in (0, 1))
            x, y = self.worst
            mine, reference = (tuple(picture[y, x].tolist()) for picture in (self.mine, self.reference))
            lines.append(f"where: x {columns[0]} to {columns[-1]}, y {rows[0]} to {rows[-1]}, from the top left")
            lines.append(f"worst: pixel {x} {y} is {mine}, and in the reference {reference}")
        return "\n".join(lines + [f"cause: {cause}" for cause in self.causes])


def _seen(picture: Array) -> Array:
    """With alpha, and with no colour where it is wholly transparent."""
    if picture.shape[2] == 3:
        return np.dstack([picture, np.full(picture.shape[:2], 255, np.uint8)])
    seen: Array = picture * (picture[..., 3:] > 0)
    return seen
