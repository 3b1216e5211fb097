"""What a pass makes of surfaces. With a surface's traits, it decides the program."""

from typing import NamedTuple


class Lighting(NamedTuple):
    has_white_lamps: bool = False
    """Whether the lamps are few, white and distant."""
    highlights: tuple[int, ...] = ()
    """The lamps that make them on plain materials."""
    has_own_lamps: bool = False
    """Whether any come from the scene rather than the default rig. Only those light physical materials."""
    is_all_physical: bool = False
    """Whether plain materials are lit by the environment too."""
    shadow_of: str | None = None
    """"lamp" for the scene's own first lamp, or "key" for the rig's and the environment's brightest part."""
    sees_environment: bool = False
    """Whether the environment shows through glass, rather than the background."""
    refracts: bool = False
    """Whether there is a backdrop for glass to show."""
    probes: int | None = None
    """In a refined picture: the directions from which the light that arrives is known."""


class Look(NamedTuple):
    shading: str
    """One of the option's; or for no colour "solidity", "cut-outs", "hits", "normals array" or "stroke depths"."""
    lighting: Lighting = Lighting()
    edges: bool = False
    tones: str | None = None
    """Which lit surfaces are exposed and tone-mapped: "all" or "physical"."""
    output: str = "tile"
    """Where colour goes: the "tile", the "toned tile" once tone-mapped, the "picture", or a probe's "layers"."""
    marks_untoned: bool = False
    is_cut_out: bool = False
    """Whether what is left of masked surfaces is in the Z-buffer, to be shaded as opaque."""
