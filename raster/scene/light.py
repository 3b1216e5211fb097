"""Lights."""
# ruff: noqa: RUF009

import math
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

from raster.arrays import Matrix, finite, unit
from raster.options import Color
from raster.scene.checks import between, bright_rgb, checked, distance, pair

Point = tuple[float, float, float]


def _point(value: Any, what: str) -> tuple[float, ...]:
    return tuple(finite(value, (3,), what).tolist())


def _direction(value: Any, what: str) -> tuple[float, ...]:
    unit(value, what)
    return _point(value, what)


@dataclass(frozen=True)
class Light:
    """A directional light, given the `direction` toward it; a point light at `position`; or, with `aim`, a spot."""

    direction: Point | None = checked(None, _direction)
    position: Point | None = checked(None, _point)
    color: Color = checked((1.0, 1.0, 1.0), bright_rgb)
    intensity: float = checked(1.0, between(0))
    """A factor on the colour, in linear light."""
    highlights: bool = True
    """Whether shiny surfaces reflect it."""
    on_camera: bool = False
    """Whether the direction or position is in camera space, and so follows the view."""
    _: KW_ONLY
    fades: bool = False
    """Whether it falls off as the square of the distance. `intensity` is then what reaches one unit away."""
    range: float = checked(math.inf, distance)
    """The distance at which it has died away."""
    aim: Point | None = checked(None, _direction)
    """The direction in which a spot shines."""
    cone: tuple[float, float] = checked((0.0, 45.0), pair(between(0, 180)))
    """Degrees from `aim` at which a spot starts to dim, and at which it is dark."""

    def __post_init__(self) -> None:
        if (self.direction is None) == (self.position is None):
            raise ValueError("a light has either a direction or a position")
        held = vars(self)
        for each in fields(self):
            if each.metadata and held[each.name] is not each.default:
                held[each.name] = each.metadata["check"](held[each.name], f"a light's {each.name}")
        if self.position is None and (self.fades or self.aim or self.range < math.inf):
            raise ValueError("only a light with a position can fade, or have a range or an aim")
        if self.cone[0] > self.cone[1]:
            raise ValueError(f"a light's cone gives the inner angle and then the outer, not {self.cone}")

    def placed(self, matrix: Matrix) -> "Light | None":
        """Carried by a node. As in glTF, scale changes neither its brightness nor its range. None if it is crushed."""
        turned: dict[str, Any] = {
            name: matrix[:3, :3] @ way for name in ("direction", "aim") if (way := getattr(self, name))
        }
        if not (matrix[:3, :3].any() and all(way.any() for way in turned.values())):
            return None
        moved: dict[str, Any] = (
            {} if self.position is None else {"position": matrix[:3, :3] @ self.position + matrix[:3, 3]}
        )
        return replace(self, **turned, **moved)
