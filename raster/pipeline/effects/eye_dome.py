"""Eye-dome lighting (Boucheny, 2009): a cloud with no normals and no colours of its own is darkened where its
neighbours in the picture are nearer, which shades its slopes and outlines its parts."""

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats
from raster.jit.memory import gather, load
from raster.jit.simd import floats, maximum, minimum, select
from raster.jit.struct import Struct
from raster.jit.types import I32, LANES
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.record import DRAW, ITEM, PLACEMENT, SURFACE, Visible
from raster.pipeline.effects.darkening import (
    Darkening,
    Relief,
    blank_relief,
    darken_kernel,
    padded_start,
    pixels_per_nearness,
)
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.resolve.outputs import put
from raster.pipeline.tiles.record import Tile, nearest_at, touched
from raster.pipeline.tiles.step import Step
from raster.scene.flat import Tree
from raster.scene.mesh import Mesh

_PAIRS = 5
_RADIUS = 0.009
"""As a share of the picture's height."""
_HALF_SLOPE = 2.5
"""A neighbour that rises this steeply casts half the shade of a cliff."""
_STRENGTH, _DARKEST = 1.15, 0.7


class _Clouds(Struct):
    relief: Relief
    visible: Visible
    placements: I32
    is_shapeless: I32
    """For each of the tree's meshes."""


def eye_dome_steps(canvas: Canvas, color: Array) -> list[Darkening]:
    if not (is_shapeless := _shapeless(canvas.flat.tree)).any():
        return []
    relief, culling = blank_relief(color, canvas.workspace, "eye dome", _RADIUS, _PAIRS), canvas.culling
    clouds = _Clouds(
        relief=relief, visible=culling.visible, placements=culling.placements.ravel(), is_shapeless=is_shapeless
    )
    return [Darkening(Step(_keep_nearness, clouds), Step(_darken_slopes, relief))]


@memoized()
def _shapeless(tree: Tree) -> Array:
    return np.array([_shows_no_shape(mesh) for mesh in tree.meshes], np.int32)


def _shows_no_shape(mesh: Mesh) -> bool:
    """Colours that only stand for values, such as heights, do not count."""
    has_colors = mesh.colors is not None and mesh.values is None
    is_painted = has_colors or mesh.face_colors is not None or mesh.material.texture or mesh.material.unlit
    return mesh.kind == "points" and mesh.normals is None and not is_painted


@kernel
def _keep_nearness(clouds: _Clouds, tile: Tile) -> None:
    """Negative for any other surface, which shades a cloud but is not shaded."""
    for y in range(tile.height):
        start, (left, right) = padded_start(clouds.relief, tile, y), touched(tile, y)
        for x in range(left, right, LANES):
            nearness, ids = nearest_at(tile, x, y)
            draws = gather(clouds.visible.items, (maximum(ids, 0) >> CLUSTER_BITS) * ITEM + DRAW)
            surfaces = gather(clouds.placements, select(ids >= 0, draws, 0) * PLACEMENT + SURFACE)
            signed = select(gather(clouds.is_shapeless, surfaces) != 0, nearness, -nearness)
            put(clouds.relief.nearness, start + x, select(ids >= 0, signed, 0.0), tile.width - x)


@device
def _darkness(relief: Relief, tile: Tile, at: int, centre: Floats) -> Floats:
    to_pixels, total = pixels_per_nearness(tile, centre), floats(0.0)
    for tap in range(_PAIRS):
        to_slope = to_pixels * (relief.tap_scales[tap] * (2 / _HALF_SLOPE))
        one = maximum((abs(load(relief.nearness, at + relief.taps[tap])) - centre) * to_slope, 0.0)
        other = maximum((abs(load(relief.nearness, at - relief.taps[tap])) - centre) * to_slope, 0.0)
        # Each casts s / (1 + s), and here they share a division.
        total += 2.0 - (one + other + 2.0) / ((one + 1.0) * (other + 1.0))
    return select(centre > 0.0, minimum(total * (_STRENGTH / (2 * _PAIRS)), _DARKEST), 0.0)  # type: ignore[no-any-return]


_darken_slopes = darken_kernel(_darkness)
