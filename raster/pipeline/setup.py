"""All that decides a frame. None of it can change, so the frame can be drawn again later."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.options import Options
from raster.pipeline.surfaces import surfaces_of
from raster.scene.flat import Flat
from raster.scene.light import Light
from raster.scene.snapshot import Mark

if TYPE_CHECKING:
    from raster.marks.sight import Sight

INSPECTIONS = ("xray", "print")
"""The shadings that show every face, from either side."""


@dataclass(frozen=True, eq=False)
class Setup:
    flat: Flat
    lights: tuple[Light, ...] | None
    up: Vector
    camera: Camera
    options: Options
    halo_row: int | None = None
    rest: Flat | None = None
    """The scene without its pose. What should hold still while a clip plays is fitted to this."""
    marks: tuple[Mark, ...] = ()
    metres_per_unit: float | None = None
    assembled: Flat | None = None
    """The scene without its section and with its parts in place."""

    @property
    def sight(self) -> "Sight":
        from raster.marks.sight import Sight

        return Sight(
            self.flat, self.assembled or self.flat, self.camera, self.options, self.up, self.metres_per_unit, self.marks
        )

    @property
    def is_annotated(self) -> bool:
        """Whether the colour shows more than depth and ids describe, so that they are drawn apart."""
        return self.options.outlines or self.options.shading in INSPECTIONS

    @property
    def refines_well(self) -> bool:
        """An id's colour names one instance, so it is never averaged. Nor is a primitive that draws itself."""
        is_scanned = surfaces_of(self.flat.tree).is_scanned
        return self.options.shading != "ids" and bool(is_scanned.any() or not len(is_scanned))
