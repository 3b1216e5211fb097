"""Directional albedo: how much of an even light GGX's lobe reflects, by the view's cosine and the roughness."""

import functools
from collections.abc import Iterable
from typing import Any

from raster.jit.lanes import HalfTriple, Halves, Triple, inline
from raster.jit.simd import clamp

# Polynomials in x, whose coefficients are polynomials in y, highest powers first. They are fitted by least squares to
# the integrals of the specification's BRDF, and within 80° of the normal are off by less than 0.025.
LOST = ((-0.7602,), (1.9499, -0.634), (-5.324, -2.6953, -0.1359), (-0.2282, 2.9447, 1.0754, 0.2746))
GRAZING = ((2.8251,), (-0.4409, -1.2001), (0.9201, -0.6661, -0.8357))


def _horner(x: Halves, coefficients: Iterable[Any]) -> Any:
    return functools.reduce(lambda total, each: x * total + each, coefficients)


@inline
def ggx_albedo(cosine: Halves, roughness: Halves) -> HalfTriple:
    """The split sum (Karis, 2013): the factors on the reflectance head on, and on that at grazing. Third, the share
    of the light that one bounce loses, over what it keeps.
    """
    cosine, alpha = clamp(cosine, 1e-3, 1.0), roughness * roughness
    # From 0, where a lobe is narrow beside its height over the horizon, to 1, where the horizon cuts it.
    cut = alpha / (alpha + 0.5 * cosine)
    x, y = cut - 0.5, roughness - 0.5
    lost, grazing = (cut * _horner(x, [_horner(y, row) for row in rows]) for rows in (LOST, GRAZING))
    rest, kept = 1.0 - cosine, 1.0 - lost
    grazing = (rest * grazing + rest) * (rest * rest * (rest * rest))
    return Triple(kept - grazing, grazing, lost / kept)
