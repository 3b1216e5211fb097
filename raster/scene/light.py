"""Lights."""

from dataclasses import dataclass

from raster.arrays import finite, unit
from raster.options import Color
from raster.scene.material import glow_color

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Light:
    """A directional light, given the `direction` toward it, or a point light at `position`, which does not fade."""

    direction: Point | None = None
    position: Point | None = None
    color: Color = (1.0, 1.0, 1.0)
    intensity: float = 1.0
    """A factor on the colour, in linear light."""
    highlights: bool = True
    """Whether shiny surfaces reflect it."""
    on_camera: bool = False
    """Whether the direction or position is in camera space, and so follows the view."""

    def __post_init__(self) -> None:
        if (self.direction is None) == (self.position is None):
            raise ValueError("a light has either a direction or a position")
        for name in ("direction", "position"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(finite(value, (3,), f"a light's {name}").tolist()))
        if self.direction is not None:
            unit(self.direction, "a light's direction")
        object.__setattr__(self, "color", glow_color(self.color, "a light's colour"))
        object.__setattr__(self, "intensity", float(finite(self.intensity, (), "a light's intensity")))
        if self.intensity < 0:
            raise ValueError("a light's intensity must not be negative")
