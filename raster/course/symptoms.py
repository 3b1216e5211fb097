"""What kind of difference two pictures have, when no single step undoes it, and where a student should look."""

import itertools

import numpy as np

from raster import srgb
from raster.arrays import Array

MOST = 0.8
"""A cause is named if it accounts for this share of the differing pixels."""
_STRAY = 0.02
"""Outlines that disagree on less than this share of their area are the same."""
MIRRORS = {
    "mirrored left to right (check the order of the camera's cross product)": np.s_[:, ::-1],
    "flipped top to bottom (row 0 is the top, and screen y runs down)": np.s_[::-1, :],
    "flipped and mirrored, which is a half turn": np.s_[::-1, ::-1],
}


def gaps(mine: Array, reference: Array) -> Array:
    """(..., channels) → (...): the greatest difference in a channel."""
    apart = np.maximum(mine, reference) - np.minimum(mine, reference)
    # Channel by channel: numpy is slow to reduce along a short last axis.
    greatest: Array = np.maximum.reduce(list(np.moveaxis(apart, -1, 0)))
    return greatest


def differing(mine: Array, reference: Array, tolerance: int) -> Array:
    return gaps(mine, reference) > tolerance


def background_of(picture: Array) -> Array:
    """The commonest colour round the border."""
    border = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    colors, counts = np.unique(border, axis=0, return_counts=True)
    commonest: Array = colors[counts.argmax()]
    return commonest


def tone_change(found: Array, wanted: Array, tolerance: int) -> str | None:
    """(k, 3) each: the curve that turns nearly every wanted colour into the one found, if there is one."""
    # One colour fits many curves.
    varied = differing(wanted, np.median(wanted, axis=0), tolerance)
    if gaps(found, wanted).mean() < 12 or not (varied.any() and found.any()):
        return None
    levels, gain = np.arange(256) / 255, found.sum() / wanted.sum()
    gamma = "by a gamma curve, as from an sRGB step that only one picture has"
    curves = {
        f"brighter {gamma}": srgb.from_linear(levels),
        f"darker {gamma}": srgb.to_linear(levels),
        f"{gain:.3g} times the reference's (check the step from intensities to bytes)": np.minimum(gain * levels, 1),
    }
    for name, curve in curves.items():
        expected = np.round(255 * curve).astype(np.uint8)[wanted]
        fits = ~differing(found, expected, tolerance + 2)
        if fits.mean() > MOST and fits[varied].mean() > MOST:
            return f"the colours are {name}"
    return None


def symptom(mine: Array, reference: Array, tolerance: int) -> str:
    """For two pictures with the same background."""
    wrong, background = differing(mine, reference, tolerance), background_of(reference)
    drawn, expected = (differing(picture, background, tolerance) for picture in (mine, reference))
    found, wanted = mine[wrong][:, :3], reference[wrong][:, :3]
    if not drawn.any():
        return "nothing is drawn (check the camera, the test for vertices behind the view plane, and the cleared depth)"
    if tone := tone_change(found, wanted, tolerance):
        return tone
    near = _around(reference[..., :3], wrong)
    if differing(found, np.clip(found, near.min(axis=0), near.max(axis=0)), tolerance).mean() < 1 - MOST:
        return (
            "the differences lie along edges, as from a shift of under a pixel "
            "(sampling at x + 0.5 instead of x, rounded vertices, another fill rule, or anti-aliasing)"
        )
    # In a thin line, some two opposite neighbours are right.
    right = ~_around(wrong, wrong)
    if (right[:4] & right[:4:-1]).any(axis=0).mean() > 0.6 and expected[wrong].mean() > MOST:
        return "the differences are dots and thin lines, as from cracks (check pixels that lie on an edge, and culling)"
    if _alike(drawn, expected) and (drawn == expected)[wrong].mean() > 1 - MOST:
        return f"the outline is right, {_inside(mine, reference, wrong, expected)}"
    return _outline(drawn, expected)


def _around(picture: Array, chosen: Array) -> Array:
    """(9, k, ...): the 3×3 pixels round each chosen one, row by row."""
    (rows, columns), (height, width) = np.nonzero(chosen), chosen.shape
    steps = itertools.product((-1, 0, 1), repeat=2)
    return np.array([picture[np.clip(rows + y, 0, height - 1), np.clip(columns + x, 0, width - 1)] for y, x in steps])


def _alike(drawn: Array, expected: Array) -> bool:
    return bool(np.count_nonzero(drawn != expected) < _STRAY * np.count_nonzero(expected))


def _inside(mine: Array, reference: Array, wrong: Array, expected: Array) -> str:
    # An error in lighting fades in. A surface that should be hidden starts abruptly, beside pixels that are right.
    rim = (~_around(wrong, wrong) & _around(expected, wrong)).any(axis=0)
    apart = gaps(mine[wrong], reference[wrong])
    if rim.any() and np.median(apart[rim]) > 10 and wrong[expected].mean() < 0.85:
        return "but sharp patches are not (check the depth test, screen z, and normals that face away from the eye)"
    brighter = (mine[wrong].sum(axis=1) > reference[wrong].sum(axis=1)).mean()
    if max(brighter, 1 - brighter) > 0.95:
        way = "brighter" if brighter > 0.5 else "darker"
        return f"but the surface is {way} (check each term of the lighting, and that normals have length 1)"
    return "but the colours inside are not (check the normals, their transform, and flat, Gouraud or Phong shading)"


def _outline(drawn: Array, expected: Array) -> str:
    for name, mirror in MIRRORS.items():
        if _alike(drawn[mirror], expected) and not _alike(drawn, expected):
            return f"the outline is {name}, and the colours differ too"
    missing, extra = np.count_nonzero(expected & ~drawn), np.count_nonzero(drawn & ~expected)
    if expected.any() and min(missing, extra) < 0.05 * max(missing, extra):
        width, height = _extent(drawn) / _extent(expected)
        is_scaled = abs(drawn.sum() / expected.sum() / (width * height) - 1) < 0.15
        if is_scaled and (max(width, height) < 0.95 or min(width, height) > 1.05):
            size = "smaller" if width < 1 else "larger"
            return f"the model is {size} than in the reference (check tan(FOV / 2), in radians, and the scale)"
    if extra < (1 - MOST) * missing:
        return "the background shows where the reference has a surface (missing or culled triangles, or cracks)"
    if missing < (1 - MOST) * extra and _alike(drawn & expected, expected):
        return "there is a surface where the reference has background (a triangle that should be skipped or clipped)"
    return "the outline differs (check the camera, the order of the matrices and the divide by w)"


def _extent(mask: Array) -> Array:
    """The width and height of the box round a mask."""
    return np.array([np.ptp(np.flatnonzero(mask.any(axis=axis))) + 1 for axis in (0, 1)])
