"""Looking a point up in the shadow map."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import gather, gather_rows, load, load_triple, store
from raster.jit.simd import (
    any_lane,
    clamp,
    dot,
    floats,
    maximum,
    minimum,
    nearest_whole,
    normalized,
    select,
    triple,
    whole_number,
)
from raster.jit.types import F32, LANES
from raster.pipeline.layout import Job, Shadow, Tile
from raster.pipeline.shade.blinn import position_of
from raster.pipeline.vectors import row_times, transformed

_NORMAL_OFFSET, _DEPTH_BIAS = 2.6, 0.8
"""In texels. The filter reaches two texels each way, and a surface must not shade itself anywhere within that."""


@kernel
def find_nearest(depths: F32, side: int, nearest: F32) -> None:
    """The least of the 4×4 depths from each texel on. Both arrays have four rows to spare."""
    for at in range(0, (side + 3) * side, LANES):
        row = minimum(load(depths, at), load(depths, at + 1), load(depths, at + 2), load(depths, at + 3))
        store(nearest, at, row)
    for at in range(0, side * side, LANES):
        upper = minimum(load(nearest, at), load(nearest, at + side))
        store(nearest, at, minimum(upper, load(nearest, at + 2 * side), load(nearest, at + 3 * side)))


@device
def cell_of(coordinate: Floats, last: int) -> tuple[Floats, Floats]:
    """Within 0 to `last`: the whole part, and the fraction."""
    inside = clamp(coordinate, 0.0, last)
    whole = nearest_whole(inside - 0.499)
    return whole, inside - whole


@device
def _lit_row(shadow: Shadow, at: Ints, row: int, depth: Floats, across: Floats) -> Floats:
    a, b, c, d = gather_rows(shadow.depths, at, 1, row * shadow.side)
    middle = select(b >= depth, 1.0, 0.0) + select(c >= depth, 1.0, 0.0)
    return middle + select(a >= depth, 1.0 - across, 0.0) + select(d >= depth, across, 0.0)  # type: ignore[no-any-return]


@kernel
def receive_shadow(job: Job, tile: Tile) -> None:
    """Percentage-closer filtering over a square three texels wide (Reeves, Salesin and Cook, 1987)."""
    shadow, side, is_distant = job.shadow, job.shadow.side, not job.lamps[0].place[3]
    # In two short loops, so that the processor can work on several packets at once.
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        position, texel = position_of(job, packet), floats(shadow.texel)
        if not is_distant:
            texel *= row_times(shadow.to_map, 3, position)
        packet.normal = normalized(packet.normal)
        position += packet.normal * (texel * _NORMAL_OFFSET)
        place = transformed(shadow.to_map, position)
        x, y, depth = place.x, place.y, place.z - texel * (job.lens.unit * _DEPTH_BIAS)
        if not is_distant:
            x, y = x / place.z, y / place.z
            depth = select((minimum(x, y) > 0.0) & (maximum(x, y) < side), depth, 0.0)
        packet.in_shadow_map = triple(x - 1.5, y - 1.5, select(packet.samples != 0, depth, -1e30))
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        (column, across), (row, down) = (
            cell_of(packet.in_shadow_map.x, side - 4),
            cell_of(packet.in_shadow_map.y, side - 4),
        )
        at, depth = whole_number(row * side + column), packet.in_shadow_map.z
        is_doubtful = gather(shadow.nearest, at) < depth
        if is_distant:
            is_doubtful &= dot(packet.normal, load_triple(job.lamps[0].place)) > -0.5
        packet.sunlit = floats(1.0)
        if any_lane(is_doubtful):
            lit = _lit_row(shadow, at, 0, depth, across) * (1.0 - down) + _lit_row(shadow, at, 1, depth, across)
            lit += _lit_row(shadow, at, 2, depth, across) + _lit_row(shadow, at, 3, depth, across) * down
            packet.sunlit = lit * (1 / 9)
