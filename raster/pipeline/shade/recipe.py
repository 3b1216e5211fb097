"""A physical material's stages, as the base and its layers put them together."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from raster.pipeline.shade.look import Lighting
from raster.pipeline.shade.stage import Stage
from raster.pipeline.surfaces import Traits


class Phase(enum.IntEnum):
    """Stages run in this order, and each phase may change what the earlier ones wrote."""

    REFLECTANCE = enum.auto()
    """`metallic`, `roughness`, and the non-metal's `f0` and `f90`."""
    ALBEDO = enum.auto()
    """`diffuse_albedo` and `specular_albedo`; and for lamps, `head_on` and `grazing`."""
    FILM = enum.auto()
    SUBSTRATE = enum.auto()
    LIGHT = enum.auto()
    """`color`"""
    SHEEN = enum.auto()
    EMISSION = enum.auto()
    COAT = enum.auto()


class Lobe(NamedTuple):
    """The names of the varyings that describe one way in which the environment is reflected."""

    albedo: str
    light: str
    axis: str
    roughness: str | None = None
    """None for Lambert's."""


@dataclass
class Recipe:
    traits: Traits
    lighting: Lighting
    providers: dict[str, Stage | list[Stage] | str]
    lobes: list[Lobe]
    phases: dict[Phase, list[Stage]] = field(default_factory=dict)

    def add(self, phase: Phase, *stages: Stage) -> None:
        self.phases.setdefault(phase, []).extend(stages)

    def add_for_lamps(self, phase: Phase, *stages: Stage) -> None:
        """Only if there are any."""
        self.add(phase, *stages * self.lighting.has_own_lamps)

    def for_lamps(self, stage: Stage) -> Stage:
        """Its `visibility` holds only if the shadow is that of the first lamp."""
        return stage if self.lighting.shadow_of == "lamp" else stage.using(visibility="unshadowed")

    @property
    def stages(self) -> list[Stage]:
        return [stage for phase in sorted(self.phases) for stage in self.phases[phase]]
