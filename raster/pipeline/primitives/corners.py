"""The corners of the primitive that each pixel shows."""

from typing import Any

from raster.jit.lanes import Floats, Ints, Triple, inline
from raster.jit.memory import gather, gather_rows, load, load_triple, read_rows
from raster.jit.simd import dot, floats
from raster.jit.types import LANES
from raster.pipeline.cull.record import FIRST_PRIMITIVE, FIRST_VERTEX, ITEM, Visible
from raster.pipeline.prepare.record import CLUSTER_BITS, CLUSTER_PRIMITIVES, Geometry
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage

Corners = tuple[Triple, Triple, Triple]


def rows_of(geometry: Geometry, primitives: Any) -> Any:
    """For inline functions: for each corner, its vertex in each lane. Given each lane's first vertex and primitive."""
    corners: Any = geometry.corners
    lanes = [[first + corners.unsigned(4 * each + corner) for corner in range(3)] for first, each in primitives]
    return tuple(zip(*lanes, strict=True))


def primitives_of(items: Any, ids: Any) -> Any:
    """For inline functions: each lane's first vertex, and its primitive."""
    for lane in range(LANES):
        item = (ids[lane] >> CLUSTER_BITS) * ITEM
        yield items[item + FIRST_VERTEX], items[item + FIRST_PRIMITIVE] + (ids[lane] & CLUSTER_PRIMITIVES - 1)


@inline
def corner_rows(items: Any, geometry: Geometry, ids: Any) -> Any:
    """Those of the primitives with these ids. Worked out lane by lane, which leaves the vector units free."""
    return rows_of(geometry, primitives_of(items, ids))


@inline
def corner_uv(geometry: Geometry, rows: Any, uv_set: Any) -> tuple[Triple, Triple]:
    """u at the three corners, and v."""
    pairs = [read_rows(geometry.uv, corner, 4, 2 * uv_set, 2) for corner in rows]
    return Triple(*(u for u, _ in pairs)), Triple(*(v for _, v in pairs))


@inline
def from_pixel(to_clip: Any, corners: Corners, x: Floats, y: Floats) -> tuple[Triple, Triple]:
    """X at the three corners, and Y, with the pixel as the origin."""

    def column(row: int, pixel: Floats) -> Triple:
        slopes = load_triple(to_clip, 4 * row) - load_triple(to_clip, 12) * pixel
        offset = floats(to_clip[4 * row + 3]) - pixel * to_clip[15]
        return Triple(*(offset + at.x * slopes.x + at.y * slopes.y + at.z * slopes.z for at in corners))

    return column(0, x), column(1, y)


@inline
def with_slopes(values: Triple, barycentrics: Triple, dx: Triple, dy: Triple) -> Triple:
    """From a value at each corner to that at the pixel, and its changes over a pixel across and down."""
    changes = values - values.x
    return Triple(dot(barycentrics, values), dot(dx, changes), dot(dy, changes))


@stage("primitive", "vertex_a", "vertex_b", "vertex_c")
def find_corners(visible: Visible, packet: Packet) -> tuple[Ints, Ints, Ints, Ints]:
    ids = load(packet.ids, 0)
    first_vertex, first_primitive, _, _ = gather_rows(visible.items, ids >> CLUSTER_BITS, ITEM)
    primitive = first_primitive + (ids & (CLUSTER_PRIMITIVES - 1))
    word = gather(packet.draw.geometry.corner_words, primitive)
    a, b, c = (first_vertex + (word >> shift & 255) for shift in (0, 8, 16))
    return primitive, a, b, c


@stage("u", "v", branches=True)
def uv_from_corners(
    visible: Visible,
    packet: Packet,
    uv_set: int,
    barycentrics: Triple,
    barycentrics_dx: Triple,
    barycentrics_dy: Triple,
) -> tuple[Triple, Triple]:
    geometry = packet.draw.geometry
    if not len(geometry.uv):
        return barycentrics * 0.0, barycentrics * 0.0
    us, vs = corner_uv(geometry, corner_rows(visible.items, geometry, packet.ids), uv_set)
    return (
        with_slopes(us, barycentrics, barycentrics_dx, barycentrics_dy),
        with_slopes(vs, barycentrics, barycentrics_dx, barycentrics_dy),
    )


CORNER_PROVIDERS = {
    **dict.fromkeys(("primitive", "vertex_a", "vertex_b", "vertex_c"), find_corners),
    **dict.fromkeys(("second_u", "second_v"), uv_from_corners.using(uv_set=1, u="second_u", v="second_v")),
}
