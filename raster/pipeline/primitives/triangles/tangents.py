"""The directions in camera space that maps are laid along. From behind they are reversed: a bump is a dent."""

from typing import TYPE_CHECKING, Any

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, HalfTriple, Halves, Triple, inline
from raster.jit.memory import gather_planes, read_rows, store_rows
from raster.jit.simd import (
    bits_of,
    cross,
    dot,
    floats,
    from_bits,
    halves,
    normalized,
    triple,
    with_sign,
)
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.cull.record import Draw, Visible
from raster.pipeline.lens import Lens
from raster.pipeline.primitives.corners import corner_rows, corner_uv
from raster.pipeline.primitives.triangles.planes import (
    MOST_PLANES,
    Planes,
    area_planes,
    corners_of,
    plane_of_each_lane,
    scanned_rows,
    shared_plane,
    summed,
)
from raster.pipeline.scan.record import Scanner
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import Stage, stage
from raster.pipeline.vectors import blended, rotated

if TYPE_CHECKING:
    from raster.pipeline.canvas import Canvas

_ROWS = 3


class TangentPlanes(Struct):
    """For the triangles that have `Planes`: the tangent and its handedness, times the sum of the areas."""

    lens: Lens
    rows: F32


@inline
def _stored(draw: Draw, rows: Any) -> Any:
    a, b, c = (read_rows(draw.geometry.tangents, corner) for corner in rows)
    return *(Triple(*each[:3]) for each in (a, b, c)), a[3]


@inline
def _along_u(draw: Draw, rows: Any, uv_set: Any) -> tuple[Triple, Floats]:
    """The direction in which u grows (Lengyel, 2001), and −1 if the map is mirrored."""
    (a, b, c), (us, vs) = corners_of(draw.geometry, rows)[0], corner_uv(draw.geometry, rows, uv_set)
    us, vs = us - us.x, vs - vs.x
    handedness = with_sign(floats(1.0), us.y * vs.z - us.z * vs.y)
    return normalized(((b - a) * vs.z - (c - a) * vs.y) * (handedness * 1e9)), handedness


@device
def _corner_tangents(draw: Draw, rows: Any, uv_set: int) -> tuple[Triple, Triple, Triple, Floats]:
    """In the mesh's own space, with their handedness. Those that it stores, or else those of its coordinates."""
    if len(draw.geometry.tangents):
        return _stored(draw, rows)  # type: ignore[no-any-return]
    tangent, handedness = (
        _along_u(draw, rows, uv_set) if len(draw.geometry.uv) else (triple(1.0, 1e-3, 0.0), floats(1.0))
    )
    return tangent, tangent, tangent, handedness


@inline
def _mixed(draw: Draw, corners: Any, weights: Triple) -> tuple[Floats, Floats, Floats, Floats]:
    """The tangent and its handedness, both times the sum of the weights, which is negative from behind."""
    matrix = draw.to_camera
    scale = draw.handedness / (sum(abs(matrix[at]) for at in (0, 1, 2, 4, 5, 6, 8, 9, 10)) * (1 / 3) + 1e-30)
    tangent = rotated(matrix, blended(weights, *corners[:3])) * scale
    return *tangent.parts, with_sign(floats(1.0), corners[3]) * summed(weights)


@inline
def _store_planes(planes: TangentPlanes, draw: Draw, rows: Any, at: Any, corners: Any) -> None:
    for row, plane in enumerate(area_planes(planes.lens, draw, corners_of(draw.geometry, rows)[0])):
        store_rows(planes.rows, at * _ROWS + row, _ROWS, *_mixed(draw, corners, plane))


@kernel
def _set_up_tangents(planes: TangentPlanes, scanner: Scanner) -> None:
    draw = scanner.draw
    for first in range(0, scanner.primitive_count * draw.has_planes, LANES):
        rows = scanned_rows(scanner, first)
        _store_planes(planes, draw, rows, scanner.first_id + first + draw.planes, _corner_tangents(draw, rows, 0))


def tangent_planes_of(canvas: "Canvas") -> TangentPlanes:
    rows = canvas.workspace.array("tangent planes", 4 * _ROWS * MOST_PLANES, np.float32)
    canvas.set_up_items(_set_up_tangents, planes := TangentPlanes(lens=canvas.view.lens, rows=rows))
    return planes


@inline
def _narrowed(mixed: Any) -> tuple[HalfTriple, Halves]:
    """Scaled by a power of two, to a length that half precision can square."""
    scale = from_bits(0x7F000000 - (bits_of(mixed[3]) & 0x7F800000))
    *parts, handedness = (halves(each * scale) for each in mixed)
    return Triple(*parts), handedness


@inline
def _at_pixels(planes: TangentPlanes, packet: Packet, rows: Any) -> Any:
    return gather_planes(planes.rows, rows, 4 * _ROWS, packet.x, packet.y)


@stage("scaled_tangent", "handedness", branches=True)
def tangent_from_planes(planes: Planes, tangent_planes: TangentPlanes, packet: Packet) -> tuple[HalfTriple, Halves]:
    """It asks for `planes`, whose numbering its own share."""
    if packet.is_uniform:
        return _narrowed(_at_pixels(tangent_planes, packet, shared_plane(packet)))
    return _narrowed(_at_pixels(tangent_planes, packet, plane_of_each_lane(packet)))


@inline
def _rows(visible: Visible, packet: Packet) -> Any:
    return corner_rows(visible.items, packet.draw.geometry, packet.ids)


@stage("scaled_tangent", "handedness", branches=True)
def tangent_from_corners(
    visible: Visible, packet: Packet, uv_set: int, barycentrics: Triple, side: Floats
) -> tuple[HalfTriple, Halves]:
    corners = _corner_tangents(packet.draw, _rows(visible, packet), uv_set)
    return _narrowed(_mixed(packet.draw, corners, barycentrics * side))


@stage("tangent", "bitangent", in_pairs=True)
def tangent_frame(
    scaled_tangent: HalfTriple, handedness: Halves, unit_normal: HalfTriple
) -> tuple[HalfTriple, HalfTriple]:
    """Made square to the normal, by Gram and Schmidt's method."""
    tangent = normalized(scaled_tangent - unit_normal * dot(unit_normal, scaled_tangent))
    return tangent, cross(unit_normal, tangent) * with_sign(halves(1.0), handedness)


def tangents_of(traits: Any, has_planes: bool) -> list[Stage]:
    """The mesh's own, or else those of the coordinates that its normal map reads."""
    uv_set = next((uv_set for name, uv_set in traits.maps.items() if "normal" in name and not traits.has_tangents), 0)
    first = tangent_from_planes if has_planes and not uv_set else tangent_from_corners.using(uv_set=uv_set)
    return [first, tangent_frame]
