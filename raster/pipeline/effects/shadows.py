"""Looking a point up in the shadow map."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.memory import gather_rows
from raster.jit.simd import clamp, floats, floor, select, truncated
from raster.pipeline.layout import Job, Shadow, Tile
from raster.pipeline.shade.blinn import position_of
from raster.pipeline.vectors import row_times

_NORMAL_OFFSET, _DEPTH_BIAS = 2.6, 0.8
"""In texels. The filter reaches two texels each way, and a surface must not shade itself anywhere within that."""


@device
def in_map(shadow: Shadow, position: Triple) -> tuple[Floats, Floats, Floats]:
    """x and y in texels, and depth, which is negative behind a point light."""
    scale = 1.0 / row_times(shadow.to_map, 3, position)
    x, y = row_times(shadow.to_map, 0, position) * scale, row_times(shadow.to_map, 1, position) * scale
    return x, y, row_times(shadow.to_map, 2, position)


@device
def cell_of(coordinate: Floats, last: int) -> tuple[Ints, Floats]:
    """Within 0 to `last`: the whole part, and the fraction."""
    inside = clamp(coordinate, 0.0, last)
    return truncated(inside), inside - floor(inside)


@device
def _lit_row(shadow: Shadow, at: Ints, depth: Floats, across: Floats) -> Floats:
    a, b, c, d = gather_rows(shadow.depths, at, 1)
    middle = select(b >= depth, 1.0, 0.0) + select(c >= depth, 1.0, 0.0)
    return middle + select(a >= depth, 1.0 - across, 0.0) + select(d >= depth, across, 0.0)  # type: ignore[no-any-return]


@kernel
def receive_shadow(job: Job, tile: Tile) -> None:
    """Percentage-closer filtering over a square three texels wide (Reeves, Salesin and Cook, 1987)."""
    shadow, side = job.shadow, job.shadow.side
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        position = position_of(job, packet)
        texel = row_times(shadow.to_map, 3, position) * shadow.texel
        x, y, depth = in_map(shadow, position + packet.normal * (texel * _NORMAL_OFFSET))
        depth -= texel * (_DEPTH_BIAS * job.lens.unit)
        column, across = cell_of(x - 1.5, side - 4)
        row, down = cell_of(y - 1.5, side - 4)
        at = row * side + column
        lit = _lit_row(shadow, at, depth, across) * (1.0 - down) + _lit_row(shadow, at + side, depth, across)
        lit += _lit_row(shadow, at + 2 * side, depth, across) + _lit_row(shadow, at + 3 * side, depth, across) * down
        is_mapped = (abs(x - side / 2) < side / 2) & (abs(y - side / 2) < side / 2)
        packet.sunlit = select(is_mapped, lit * (1 / 9), floats(1.0))
