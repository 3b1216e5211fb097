"""All that decides a frame. None of it can change, so the frame can be drawn again later."""

from dataclasses import dataclass

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.options import Options
from raster.scene.flat import Flat
from raster.scene.light import Light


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

    @property
    def refines_well(self) -> bool:
        """An id's colour names one instance, so it is never averaged."""
        return self.options.shading != "ids"
