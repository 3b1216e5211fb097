"""The halo: a selection drawn again, a little larger, white and mostly transparent.

Where others hide the part, it is a shaded ghost. White cannot show on what is light, so there the ghost is orange.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np

from raster.caching import memoized
from raster.camera.transforms import scale, translate
from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, Mask, Triple, inline
from raster.jit.memory import gather, load, load_block, load_triple, store
from raster.jit.simd import any_lane, floats, from_bits, ints, lane_numbers, maximum, minimum, select, unpaired
from raster.jit.struct import Struct
from raster.jit.types import F32, I32, LANES
from raster.pipeline.cull.record import DRAW, INSTANCE, ITEM, PLACEMENT
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.setup import INSPECTIONS, Setup
from raster.pipeline.shade.blend import add_to_planes
from raster.pipeline.shade.look import Look
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage
from raster.pipeline.tiles.record import HALO, PLANE, STRIDE, Tile, clear_touched
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View
from raster.scene.flat import Flat, Tree
from raster.scene.measure import enclosure

if TYPE_CHECKING:
    from raster.pipeline.canvas import Canvas

SCALE = 1.1
_WHITE_OPACITY, _TINT_OPACITY = 0.15, 0.55
"""In linear light: on a dark part, and on a light one."""
_ORANGE, _GLOW = ((1.0, 0.3, 0.015), 0.85), ((2.8, 2.8, 2.8), 0.2)
"""A ghost's light and opacity."""
_LIGHT = 0.6
"""In sRGB: a colour whose channels are all above this is light."""
_SAME_DEPTH = 0.9999
"""What lies in one plane with the halo does not hide it."""


class Halo(Struct):
    items: I32
    placements: I32
    first: int
    end: int
    """The selected instances."""
    color: Annotated[F32, (3,)]
    seen: float
    hidden: float
    """The ghost's opacity where the selection is each."""


def with_halo(view: View, flat: Flat, row: int) -> View:
    centre = enclosure(flat, row).mean(axis=0)
    return replace(view, to_halo=view.to_camera @ translate(*centre) @ scale(SCALE) @ translate(*-centre))


def halo_steps(canvas: "Canvas", setup: Setup) -> list[Step]:
    tree, row, culling, shading = setup.flat.tree, setup.halo_row or 0, canvas.culling, setup.options.shading
    ids, has_own_colors = tree.ids_under(row), shading in INSPECTIONS
    halo = Halo(items=culling.visible.items, placements=culling.placements.ravel(), first=ids.start, end=ids.stop)
    halo.color[:], halo.hidden = _ORANGE if has_own_colors or _is_light(tree, 0) else _GLOW
    halo.seen = halo.hidden if shading == "xray" else _TINT_OPACITY * (has_own_colors or _is_light(tree, row))
    canvas.uniforms["halo"] = halo
    return [Step(_begin_halo, halo), canvas.scan, Step(_draw_halo, halo), canvas.shade(Look("halo"))]


@memoized(keep=2)
def _is_light(tree: Tree, row: int) -> bool:
    """Whether anything at or below a row is. A textured part's own colour is white, so it counts."""
    meshes = np.unique(tree.mesh[tree.ids_under(row)])
    return any(min(tree.meshes[index].material.color[:3]) > _LIGHT for index in meshes.tolist())


@inline
def under_halo(light: Floats, cover: Floats, is_in_front: Mask) -> Floats:
    """A channel, or alpha, under the white."""
    opacity = cover * select(is_in_front, _WHITE_OPACITY, _TINT_OPACITY)
    return minimum(light, 1.0) * (1.0 - opacity) + opacity  # type: ignore[no-any-return]


@kernel
def _begin_halo(halo: Halo, tile: Tile) -> None:
    """Empties the Z-buffer for it, having put the nearness of the other instances aside in `tile.transmittance`."""
    tile.group, tile.has_layers = HALO, 0
    if not tile.item_counts[HALO]:
        tile.next_step += 3
        return
    for row in range(0, tile.height * STRIDE, STRIDE):
        for at in range(row, row + tile.width, LANES):
            nearness, ids = unpaired(load(tile.keys, at))
            is_shown = (ids >= 0) & (lane_numbers() < row + tile.width - at)
            draws = gather(halo.items, (select(is_shown, ids, 0) >> CLUSTER_BITS) * ITEM + DRAW)
            instances = gather(halo.placements, select(is_shown, draws, 0) * PLACEMENT + INSTANCE)
            is_other = is_shown & (instances >= 0) & ((instances < halo.first) | (instances >= halo.end))
            store(tile.transmittance, at, select(is_other, from_bits(nearness) * _SAME_DEPTH, 0.0))
    clear_touched(tile)


@kernel
def _draw_halo(halo: Halo, tile: Tile) -> None:
    """Whitens; or makes way for the ghost, whose opacity it leaves in `tile.transmittance`."""
    light, aside, has_ghost = tile.light, tile.transmittance, False
    for y in range(tile.height):
        for at in range(y * STRIDE + tile.lefts[y >> 1], y * STRIDE + tile.rights[y >> 1], LANES):
            cover, nearest = floats(0.0), ints(0)
            for sample in range(tile.samples):
                nearness, ids = unpaired(load(tile.keys, sample * PLANE + at))
                cover, nearest = cover + select(ids >= 0, 1 / tile.samples, 0.0), maximum(nearest, nearness)
            ghost = select(from_bits(nearest) >= load(aside, at), halo.seen, halo.hidden)
            has_ghost |= any_lane(cover * ghost > 0.0)
            store(aside, at, ghost)
            for plane in range(at, at + 4 * PLANE, PLANE):
                dimmed = minimum(load(light, plane), 1.0) * (1.0 - cover * ghost)
                store(light, plane, under_halo(dimmed, select(ghost > 0.0, 0.0, cover), ghost == 0.0))
    tile.next_step += not has_ghost


@stage()
def tint_halo(halo: Halo, tile: Tile, packet: Packet, unit_normal: Triple) -> None:
    shade = minimum(0.25 + 0.55 * abs(unit_normal.z) + 0.3 * maximum(unit_normal.y, 0.0), 1.0)
    opacity: Floats = load_block(tile.transmittance, packet.at, STRIDE)
    add_to_planes(tile, packet, opacity, 0, (*(load_triple(halo.color) * shade).parts, floats(1.0)))
