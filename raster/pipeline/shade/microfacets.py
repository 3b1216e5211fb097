"""The terms of glTF's material model (the specification's appendix B), and the light that lamps give through them.

A lamp's colour is what it makes of a white surface, so it holds the factor π that the formulas divide by.
"""

from collections.abc import Callable
from typing import Any

from raster.jit.kernel import device
from raster.jit.lanes import Floats, HalfTriple, Halves, Triple, inline
from raster.jit.simd import clamp, dot, maximum, minimum, mix, normalized, sqrt, triple
from raster.pipeline.light.albedo import ggx_albedo
from raster.pipeline.light.record import Lamps, incident
from raster.pipeline.shade.blend import BRIGHTEST
from raster.pipeline.shade.stage import ONE, stage

SMOOTHEST = 0.07
"""A lamp has no size, so a smoother surface would show it only as sparkles."""


@inline
def schlick(head_on: Any, grazing: Any, cosine: Floats) -> Any:
    """Fresnel's reflectance (Schlick, 1994)."""
    rest = 1.0 - cosine
    return mix(head_on, grazing, rest * rest * (rest * rest) * rest)


@inline
def ggx(alpha: Floats, cos_halfway: Floats) -> Floats:
    """The distribution of microfacets, times π (Walter and others, 2007)."""
    root = alpha / maximum(cos_halfway * cos_halfway * (alpha * alpha - 1.0) + 1.0, alpha * alpha)
    return root * root


@inline
def smith(alpha: Floats, cos_view: Floats, cos_light: Floats) -> Floats:
    """Height-correlated masking, over 4 cos cos (Heitz, 2014)."""
    seen, lit = (sqrt(mix(cosine * cosine, 1.0, alpha * alpha)) for cosine in (cos_view, cos_light))
    return 0.5 / (cos_light * seen + cos_view * lit + 1e-9)


@inline
def facing(normal: Triple, view: Triple) -> Floats:
    """A smooth or mapped normal can face away, but the surface is seen."""
    return clamp(dot(normal, view), 1e-3, 1.0)


@stage("split_sum", in_pairs=True)
def find_split_sum(normal: HalfTriple, view: HalfTriple, roughness: Halves) -> HalfTriple:
    return ggx_albedo(dot(normal, view), roughness)


@inline
def lobe_albedo(split_sum: Triple, head_on: Triple, grazing: Any) -> Triple:
    """With the light that bounces more than once between microfacets (Turquin, 2019)."""
    return (head_on * split_sum.x + grazing * split_sum.y) * (head_on * split_sum.z + 1.0)  # type: ignore[no-any-return]


@stage("reflection", "lobe_roughness")
def reflect_view(normal: HalfTriple, view: HalfTriple, roughness: Halves) -> tuple[HalfTriple, Halves]:
    """The round lobe that stands for GGX's, by its axis and the roughness that would give it head on.

    A rough lobe leans toward the normal (Lagarde and de Rousiers, 2014). A smooth one narrows as the view grazes,
    since across the plane of incidence its width goes with the cosine.
    """
    alpha, cosine = roughness * roughness, facing(normal, view)
    mirrored = normal * (2.0 * cosine) - view
    axis = mix(normal, mirrored, (1.0 - alpha) * (sqrt(maximum(1.0 - alpha, 0.0)) + alpha))
    return axis, roughness - (roughness - alpha) * (0.5 - 0.5 * cosine)


@stage("reflection")
def lift_reflection(reflection: HalfTriple, unit_normal: HalfTriple) -> HalfTriple:
    """A mapped normal can send it into the surface, but no light comes from behind that."""
    return reflection - unit_normal * minimum(dot(reflection, unit_normal), 0.0)


@stage("lamp_irradiance", branches=True)
def gather_lamps(own_lamps: Lamps, position: Triple, normal: Triple, visibility: Floats = ONE) -> Triple:
    total = triple(0.0, 0.0, 0.0)
    for number in range(len(own_lamps.table)):
        toward, light = incident(own_lamps.table[number], position)
        cosine = maximum(dot(normal, toward), 0.0)
        total += light * (cosine if number else cosine * visibility)
    # Infinite in half precision, it would make NaN of a metal's colour.
    return clamp(total, 0.0, BRIGHTEST)


def highlights_by(lobe_of: Callable[..., Floats]) -> Callable[..., Triple]:
    """A device function that sums the lamps' highlights. `lobe_of` is inline, and takes `shape` first."""

    @device
    def summed(
        lamps: Lamps, position: Triple, normal: Triple, view: Triple, shape: Any, fresnel: Any, visibility: Floats
    ) -> Triple:
        total, (head_on, grazing) = triple(0.0, 0.0, 0.0), fresnel
        for number in range(len(lamps.table)):
            if lamps.table[number].has_highlights:
                toward, light = incident(lamps.table[number], position)
                halfway, cos_light = normalized(toward + view), maximum(dot(normal, toward), 0.0)
                lobe = lobe_of(shape, normal, view, toward, halfway, cos_light)
                total += light * schlick(head_on, grazing, dot(view, halfway)) * (lobe if number else lobe * visibility)
        return total

    return summed


@inline
def _round_lobe(alpha: Floats, normal: Triple, view: Triple, _: Triple, halfway: Triple, cos_light: Floats) -> Floats:
    return ggx(alpha, dot(normal, halfway)) * smith(alpha, facing(normal, view), cos_light) * cos_light


_round_highlights = highlights_by(_round_lobe)


@stage("highlights", branches=True)
def reflect_lamps(
    own_lamps: Lamps,
    position: Triple,
    normal: Triple,
    view: Triple,
    roughness: Floats,
    head_on: Triple,
    grazing: Triple,
    visibility: Floats = ONE,
) -> Triple:
    normal = normalized(normal)  # a narrow lobe needs more than half precision
    alpha = maximum(roughness * roughness, SMOOTHEST**2)
    return _round_highlights(own_lamps, position, normal, view, alpha, (head_on, grazing), visibility)
