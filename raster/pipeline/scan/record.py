"""One thread's working space for scanning."""

from typing import Annotated

from raster.jit.struct import Struct, Table
from raster.jit.types import F32, F64, I32, I64, LANES, U8
from raster.pipeline.cull.record import Draw, Visible
from raster.pipeline.prepare.record import Geometry
from raster.pipeline.tiles.record import MOST_SAMPLES


class Scanner(Struct):
    fill_triangle: int
    clip_triangle: int
    """The addresses of those kernels."""
    snapped_corner: Annotated[F32, (2,)]
    """The tile's x and y, plus the number whose addition snaps a vertex."""

    # The item that is being scanned.
    draw: Draw
    first_id: int
    first_vertex: int
    vertex_count: int
    first_primitive: int
    primitive_count: int
    left: int
    top: int
    right: int
    bottom: int
    """Its box within the tile."""

    # The one after it.
    next_geometry: Geometry
    next_vertex: int
    next_primitive: int

    # The next triangle to clip or fill.
    a: int
    b: int
    c: int
    """The rows of `screen` that it joins."""
    primitive_id: int

    spans: Annotated[I32, (2 * LANES,)]
    longest_list: int
    """Of a sample's layers."""
    key_places: Annotated[I32, (LANES,)]
    key_lanes: Annotated[F64, (LANES,)]
    edge_offsets: Annotated[I32, (MOST_SAMPLES, 3)]
    nearness_offsets: Annotated[F32, (MOST_SAMPLES,)]
    polygons: Annotated[F64, (2, 12, 5)]
    screen: F32
    """Per vertex: x and y from the tile's corner, in steps of 1/256, nearness, and whether it needs clipping."""
    queue: I32
    """Small triangles: three corners and the place in the cluster."""
    queue_bytes: U8


class Scan(Struct):
    visible: Visible
    scanners: Table[Scanner]
    set_ups: Annotated[I64, (4, 2)]
    """Kernels `(record, scanner)` and their records, which each item needs before it is shaded."""
    set_up_count: int
