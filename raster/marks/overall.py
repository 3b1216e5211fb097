"""A scene's overall sizes, drawn round it as on an engineering drawing."""

import itertools

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.marks.anchors import whole_axes
from raster.marks.page import Page
from raster.marks.sight import Sight
from raster.marks.units import Unit
from raster.scene.flat import Flat
from raster.scene.measure import support

_OFFSET, _GAP, _OVERSHOOT = 24, 4, 6
"""Points from the box to a dimension line; to the start of an extension line; and how far that overshoots."""
_LEAST_FORESHORTENED = 0.2
"""An axis that is seen more nearly end on than this has no dimension, as in a drawing's front view."""
_ROOMY = 550
"""On a smaller page those shrink, since framing leaves only a share of it for them."""
_SIGNS = np.array(list(itertools.product((-1, 1), repeat=2)))


def draw_overall_sizes(page: Page, sight: Sight) -> None:
    centre, axes, sizes = _box(sight.flat)
    if not sizes.any():
        return
    unit = Unit.suiting(sizes.max(), sight.metres_per_unit)
    for axis in np.flatnonzero(sizes > 1e-6 * sizes.max()).tolist():
        if np.sqrt(max(0, 1 - (axes[axis] @ sight.camera.axes[2]) ** 2)) >= _LEAST_FORESHORTENED:
            _dimension(page, sight, centre, np.roll(axes, -axis, 0), np.roll(sizes, -axis), unit.text(sizes[axis]))


@memoized()
def _box(flat: Flat) -> tuple[Array, Array, Array]:
    """Its centre, axes and sizes. It turns with a scene that spins, so that the sizes hold."""
    axes = whole_axes(flat)
    reach = support(flat, np.vstack([-axes, axes])).reshape(2, 3)
    return (reach[1] - reach[0]) / 2 @ axes, axes, reach.sum(axis=0)


def _dimension(page: Page, sight: Sight, centre: Array, axes: Array, sizes: Array, text: str) -> None:
    """Along the first axis, beside the edge of the box that is its outline below, or else to the left."""
    halves = axes * sizes[:, None] / 2
    edges = centre + (_SIGNS @ halves[1:])[:, None] + np.outer((-1, 1), halves[0])
    ends, middle = sight.project(page, edges), sight.project(page, centre)
    if not np.isfinite(ends).all():
        return
    runs = ends[:, 1] - ends[:, 0]
    outward = runs[:, ::-1] * (1, -1) / np.maximum(np.hypot(*runs.T), 1e-9)[:, None]
    is_upright = abs(axes[0] @ sight.camera.axes[1]) > 0.9 * np.hypot(*sight.camera.axes[:2] @ axes[0])
    is_upright = abs(axes[0] @ sight.up) > 0.9 or (is_upright and abs(sight.camera.axes[2] @ sight.up) > 0.9)
    wanted = np.array([-1, 0.01] if is_upright else [-0.001, 1])
    outward *= np.where(((ends[:, 0] - middle) * outward).sum(axis=1) < 0, -1, 1)[:, None]
    # An edge is on the outline if no corner is beyond it. From within the box's end, in perspective, none is.
    is_outline = (ends.reshape(-1, 2) @ outward.T).max(axis=0) <= (ends[:, 0] * outward).sum(axis=1) + 0.01
    if not is_outline.any():
        return
    chosen = int(np.where(is_outline, outward @ wanted, -2).argmax())
    # Extension lines run along whichever other axis leads most squarely away.
    step = 1e-3 * sizes.max()
    ways = _SIGNS[chosen, :, None] * axes[1:]
    middle = edges[chosen].mean(axis=0)
    rates = (sight.project(page, middle + step * ways) - sight.project(page, middle)) @ outward[chosen] / step
    best = int((abs(rates) * np.where(abs(ways @ sight.up) > 0.9, 0.4, 1)).argmax())
    if abs(rates[best]) < 1e-9 / step:
        return
    shrink = min(1, min(page.size) / _ROOMY)
    way = ways[best] / rates[best] * shrink
    page.lines(sight.segments(page, edges[chosen, :, None] + np.outer((_GAP, _OFFSET + _OVERSHOOT), way)), width=0.9)
    page.dimension(
        sight.segments(page, edges[chosen] + _OFFSET * way), text, away=outward[chosen], room=(_OFFSET - _GAP) * shrink
    )
