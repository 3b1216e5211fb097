"""Gouraud's shading (1971): a cluster's vertices are lit once, and each pixel blends three of them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, HalfTriple, Halves, Triple
from raster.jit.memory import load_rows, unsigned_lanes
from raster.jit.simd import floats, halves, ints, mix, normalized, select, triple
from raster.jit.struct import Struct
from raster.jit.texels import by_channel, store_texels, weigh_texels
from raster.jit.types import F32, I32, LANES, U16
from raster.pipeline.cull.record import ITEM, VERTICES, Visible
from raster.pipeline.lens import Lens
from raster.pipeline.light.record import Lamps
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.primitives.corners import primitives_of, rows_of
from raster.pipeline.scan.record import Scanner
from raster.pipeline.shade.blinn import diffuse_light, highlights, steepness_of
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import HalfFactor, Stage, stage
from raster.pipeline.surfaces import Surfaces
from raster.pipeline.vectors import rotated, transformed, unpacked_vertex

if TYPE_CHECKING:
    from raster.pipeline.canvas import Canvas


class VertexLight(Struct):
    lens: Lens
    lamps: Lamps
    visibility: float
    """Of the first lamp."""
    steepness: F32
    """For each surface."""
    starts: I32
    """Each item's first row."""
    to_back: int
    """From a vertex's row to that of its other side, which only a draw that is not culled has."""
    rows: U16
    """Eight float16: the diffuse light, the highlights, and two that are spare."""


def vertex_light_of(canvas: "Canvas", visibility: float = 1.0) -> VertexLight:
    # Items that are not in use hold old counts, which only waste room.
    items = canvas.culling.visible.items
    lengths = items[VERTICES : len(items) // ITEM * ITEM : ITEM] + (LANES - 1) & -LANES
    ends = np.cumsum(lengths, dtype=np.int32)
    light = VertexLight(
        lens=canvas.view.lens,
        lamps=canvas.uniforms["lamps"],
        visibility=visibility,
        steepness=_steepness(canvas.surfaces),
        starts=ends - lengths,
        to_back=ends[-1],
        rows=canvas.workspace.array(f"vertex light {visibility}", 2 * LANES * int(ends[-1]), np.uint16),
    )
    canvas.set_up_items(_light_vertices, light)
    return light


@memoized()
def _steepness(surfaces: Surfaces) -> Array:
    places = zip(surfaces.traits_of.tolist(), surfaces.material_of.tolist(), strict=True)
    return np.array([steepness_of(surfaces.materials[traits][place]) for traits, place in places], np.float32)


@device
def _light_side(light: VertexLight, scanner: Scanner, first_row: int, side: float) -> None:
    draw, visibility = scanner.draw, floats(light.visibility)
    for first in range(0, scanner.vertex_count, LANES):
        position, normal = unpacked_vertex(load_rows(draw.geometry.vertices, scanner.first_vertex + first))
        position = transformed(draw.to_camera, position)
        normal = normalized(rotated(draw.normal_matrix, normal)) * floats(side)
        view = -position if light.lens.is_perspective else triple(0.0, 0.0, 1.0)
        diffuse = diffuse_light(light.lamps, position, normal, floats(1.0), visibility)
        shine = highlights(light.lamps, position, normal, view, floats(light.steepness[draw.surface]), visibility)
        store_texels(light.rows, first_row + first, diffuse, shine)


@kernel
def _light_vertices(light: VertexLight, scanner: Scanner) -> None:
    draw, start = scanner.draw, light.starts[scanner.first_id >> CLUSTER_BITS]
    for back in range((2 if draw.cull == 0 else 1) * (draw.geometry.sides == 3)):
        _light_side(light, scanner, start + back * light.to_back, -1.0 if back or draw.cull < 0 else 1.0)


@stage("color")
def _blend_vertices(
    vertex_light: VertexLight,
    visible: Visible,
    packet: Packet,
    specular: HalfFactor,
    base_color: HalfTriple,
    barycentrics: Triple,
    side: Floats,
) -> HalfTriple:
    backs = unsigned_lanes(select((side < 0.0) & (floats(packet.draw.cull) == 0.0), ints(vertex_light.to_back), 0))
    firsts = [vertex_light.starts[packet.ids[lane] >> CLUSTER_BITS] + backs[lane] for lane in range(LANES)]
    primitives = [primitive for _, primitive in primitives_of(visible.items, packet.ids)]
    rows: Any = zip(*rows_of(packet.draw.geometry, zip(firsts, primitives, strict=True)), strict=True)
    light = by_channel(weigh_texels(vertex_light.rows, LANES, list(rows), halves(barycentrics).parts))
    return base_color * Triple(*light[:3]) + Triple(*light[3:6]) * specular


@stage("color")
def _mix_shadow(shadowed_color: HalfTriple, color: HalfTriple, visibility: Halves) -> HalfTriple:
    return mix(shadowed_color, color, visibility)  # type: ignore[no-any-return]


def gouraud_stages(has_shadow: bool) -> list[Stage]:
    shadowed = _blend_vertices.using(vertex_light="shadowed_vertex_light", color="shadowed_color")
    return [_blend_vertices, *[shadowed, _mix_shadow] * has_shadow]
