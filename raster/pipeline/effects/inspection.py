"""The x-ray view, and the view that asks whether a model will print."""

from typing import Annotated, Any

import numpy as np

from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load_triple
from raster.jit.simd import dot, floats, maximum, minimum, mix, select, triple
from raster.jit.struct import Struct
from raster.jit.types import F32
from raster.pipeline.effects.overhangs import bed_level, steepest_descent
from raster.pipeline.setup import Setup
from raster.pipeline.shade.stage import ONE, Stage, stage
from raster.pipeline.surfaces import Traits
from raster.pipeline.view import View
from raster.scene.arranging import uncut
from raster.srgb import to_linear

SOUND, OVERHANGING, ON_BED, INSIDE = (0.78, 0.79, 0.8), (1.0, 0.72, 0.1), (0.35, 0.75, 0.45), (0.3, 0.3, 0.34)
"""In sRGB. The inside is what a hole shows."""


class Inspection(Struct):
    is_on_light: float
    up: Annotated[F32, (3,)]
    """In camera space."""
    bed: float
    steepest: float
    """How far down a unit normal may point."""
    colors: Annotated[F32, (12,)]


def inspection_of(setup: Setup, view: View) -> Inspection:
    options, up = setup.options, np.asarray(setup.up)
    inspection = Inspection(is_on_light=not options.background or np.mean(options.background) > 0.55)
    if options.shading == "print":
        lowest = bed_level(uncut(setup.flat), tuple(up))
        inspection.up, inspection.bed = view.camera.axes @ up, float(lowest - view.camera.eye @ up) / view.unit
        inspection.steepest = steepest_descent(options.overhang)
        inspection.colors = to_linear([SOUND, OVERHANGING, ON_BED, INSIDE]).ravel()
    return inspection


def inspecting(traits: Traits, shading: str, providers: dict[str, Any]) -> list[Stage]:
    """Lines, points and marks keep their colours."""
    providers["color"] = "base_color"
    if shading == "xray":
        if traits.alpha_mode != "mask":
            providers.pop("alpha", None)
        return [see_through if traits.kind == "triangles" else see_strokes]
    if traits.kind != "triangles":
        return []
    return [light_mark if not traits.is_lit and traits.glows else show_printability]


@stage("color", "alpha")
def see_through(
    inspection: Inspection, base_color: Triple, unit_normal: Triple, view: Triple, alpha: Floats = ONE
) -> tuple[Triple, Floats]:
    """A surface stops more the more it is seen edge on, as a thin shell does."""
    slant = 1.0 - abs(dot(unit_normal, view))
    # Coloured parts stand out from the grey ones that usually house them.
    brightest = maximum(*base_color.parts, 1e-3)
    vividness = 1.0 - minimum(*base_color.parts) / brightest
    glow = mix(triple(0.7, 0.82, 0.95), base_color * (0.9 / brightest) + 0.04, vividness)
    density = (0.008 + 0.16 * slant * slant * slant) * (1.0 + 3.0 * vividness) * (1.0 + 4.0 * inspection.is_on_light)
    return mix(glow, glow * mix(0.05, 0.4, vividness), floats(inspection.is_on_light)), alpha * minimum(density, 0.8)


@stage("alpha")
def see_strokes(alpha: Floats = ONE) -> Floats:
    return alpha * 0.3


@inline
def _light(normal: Triple) -> Floats:
    """From over the viewer's shoulder, and never dark, since undersides matter most."""
    return 0.22 + 0.3 * abs(normal.z) + 0.52 * maximum(dot(normal, triple(-0.42, 0.55, 0.72)), 0.0)


@stage("color")
def light_mark(base_color: Triple, face_normal: Triple) -> Triple:
    return base_color * _light(face_normal)


@stage("color")
def show_printability(inspection: Inspection, face_normal: Triple, position: Triple, side: Floats) -> Triple:
    up, colors = load_triple(inspection.up), inspection.colors
    under = select(dot(position, up) < inspection.bed, load_triple(colors, 6), load_triple(colors, 3))
    color = select(-dot(face_normal, up) > inspection.steepest, under, load_triple(colors))
    return select(side < 0.0, load_triple(colors, 9), color) * _light(face_normal)  # type: ignore[no-any-return]
