"""A module or a folder for each `Mesh.kind`, whose `PRIMITIVE` is all that the rest of the pipeline knows of it."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from raster.jit.kernel import Kernel
    from raster.jit.struct import Struct
    from raster.pipeline.canvas import Canvas
    from raster.pipeline.shade.stage import Stage
    from raster.pipeline.tiles.step import Step


class Sizing(NamedTuple):
    """What a frame tells a primitive that has a size in pixels."""

    image_height: int
    point_size: float
    has_surfaces: bool
    tree: Any = None


class Footprint(NamedTuple):
    """As in `Kind`."""

    settings: "Struct | None" = None
    margin: float = 0.0
    lift: float = 0.0


@dataclass(frozen=True)
class Primitive:
    scans: "tuple[Kernel[..., Any], ...]" = ()
    """Kernels `(settings, scanner, tile)` for an opaque cluster and for a see-through one. With none, it is not
    culled, binned or shaded, and its `steps` do everything."""
    footprint: Callable[[Sizing], Footprint] = lambda _: Footprint()
    interpolators: "tuple[Stage, ...]" = ()
    """A program starts with the first of these that gives it all it reads."""
    from_planes: "tuple[Stage, ...]" = ()
    """Quicker ones, for a draw that `has_planes`."""
    providers: "Mapping[str, Stage]" = field(default_factory=dict)
    """The stage that writes each further varying."""
    uniforms: "Mapping[str, Callable[[Canvas], Struct]]" = field(default_factory=dict)
    """Makes each struct that its stages read, once for a canvas that needs it."""
    steps: "Callable[[Canvas, str], list[Step]]" = lambda _canvas, _purpose: []
    """For one that draws itself, once the Z-buffer is filled. Given a shading, they add its colour and its halo to
    the tone-mapped light; given "arrays" or "hits", they write where it is nearest into that uniform."""


@functools.cache
def primitive_named(kind: str) -> Primitive:
    primitive: Primitive = import_module(f"{__name__}.{kind}").PRIMITIVE
    return primitive
