"""Looking a point up in a shadow map (Williams, 1978)."""

from typing import Annotated

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Mask, Triple, inline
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
    whole_number,
)
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.lens import Lens, depth_at, position_at
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage
from raster.pipeline.vectors import row_times, transformed

_NORMAL_OFFSET, _DEPTH_BIAS = 2.6, 0.8
"""In texels. The filter reaches two texels each way, and a surface must not shade itself anywhere within that."""


class Shadow(Struct):
    depths: F32
    nearest: F32
    """The least depth that the filter would see from each texel. What is no deeper is wholly lit."""
    side: int
    to_map: Annotated[F32, (16,)]
    """From camera space to the map's (x·w, y·w, depth, w)."""
    texel: float
    """Its size in camera space, at w = 1."""
    unit: float
    """The map's depth in one of camera space."""
    toward: Annotated[F32, (3,)]
    """The direction of a distant light, or zero."""


@kernel
def find_nearest(depths: F32, side: int, nearest: F32, first_row: int, end_row: int) -> None:
    """The least of the 4×4 depths from each texel on, where all are in the map. Both arrays have four rows to spare."""
    for start in range(first_row * side, end_row * side, side):
        for at in range(start, start + side, LANES):
            upper = minimum(load(depths, at), load(depths, at + side))
            store(nearest, at, minimum(upper, load(depths, at + 2 * side), load(depths, at + 3 * side)))
        for at in range(start, start + side, LANES):
            left = minimum(load(nearest, at), load(nearest, at + 1))
            store(nearest, at, minimum(left, load(nearest, at + 2), load(nearest, at + 3)))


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


@inline
def place_in_map(shadow: Shadow, position: Triple, normal: Triple) -> Triple:
    """Moved off its surface. x and y are in texels, and z is the depth."""
    texel = row_times(shadow.to_map, 3, position) * shadow.texel
    position += normal * (texel * _NORMAL_OFFSET)
    place, per_w = transformed(shadow.to_map, position), 1.0 / row_times(shadow.to_map, 3, position)
    x, y, depth = place.x * per_w, place.y * per_w, place.z - texel * (shadow.unit * _DEPTH_BIAS)
    return Triple(x, y, select((minimum(x, y) > 0.0) & (maximum(x, y) < shadow.side), depth, -1e30))


@device
def lit_share(shadow: Shadow, place: Triple, matters: Mask) -> Floats:
    """Percentage-closer filtering over a square three texels wide (Reeves, Salesin and Cook, 1987)."""
    side, depth = shadow.side, place.z
    (column, across), (row, down) = cell_of(place.x - 1.5, side - 4), cell_of(place.y - 1.5, side - 4)
    at = whole_number(row * side + column)
    if not any_lane(matters & (gather(shadow.nearest, at) < depth)):
        return floats(1.0)
    lit = _lit_row(shadow, at, 0, depth, across) * (1.0 - down) + _lit_row(shadow, at, 1, depth, across)
    return (lit + _lit_row(shadow, at, 2, depth, across) + _lit_row(shadow, at, 3, depth, across) * down) * (1 / 9)


# Two short stages, so that the processor can work on several packets at once.
@stage("in_shadow_map", "faces_light", in_pairs=True)
def _find_in_shadow_map(lens: Lens, shadow: Shadow, packet: Packet, vertex_normal: Triple) -> tuple[Triple, Ints]:
    normal = normalized(vertex_normal)
    place = place_in_map(shadow, position_at(lens, packet.x, packet.y, depth_at(lens, packet.nearness)), normal)
    return place, select(dot(normal, load_triple(shadow.toward)) > -0.5, packet.samples, 0)


@stage("visibility", branches=True)
def _filter_shadow(shadow: Shadow, in_shadow_map: Triple, faces_light: Ints) -> Floats:
    return lit_share(shadow, in_shadow_map, faces_light != 0)


receive_shadow = [_find_in_shadow_map, _filter_shadow]
