"""Lines and points, which have their width in pixels."""

import math

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import scatter_maximum
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    floats,
    ints,
    lane_numbers,
    minimum,
    nearest_whole,
    paired,
    select,
    whole_number,
)
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import LAYERED, PIXEL, PLANE, STRIDE, Job, Tile
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.scan.clip import PLANES, clearance, cut_edge, load_corner, snap
from raster.pipeline.scan.triangles import count_of, first_pixel, pixels_to
from raster.pipeline.scan.vertices import SPARE_ROW, current_cluster, project_cluster, projected, touch_item

LINE_WIDTH = 1.5
_LINE_LIFT = 1.0002
"""Lines are drawn a little nearer than they are, so that they show on the surface that they outline."""
_ROUND_FROM = 1.5
"""Points with a smaller radius are squares."""
_QUAD = SPARE_ROW + 4


@device
def _fill_quad(job: Job, tile: Tile, start: int, end: int, along_x: float, along_y: float, lift: float) -> None:
    """Round two rows of `tile.screen`. The vector along it is half a width long."""
    screen = tile.screen
    for corner in range(4):
        row, outward, sideways = end if corner & 2 else start, (corner & 2) - 1, 2 * (corner & 1) - 1
        at = 4 * (_QUAD + corner)
        screen[at] = screen[4 * row] + along_x * outward - along_y * sideways
        screen[at + 1] = screen[4 * row + 1] + along_y * outward + along_x * sideways
        tile.screen[at + 2] = tile.screen[4 * row + 2] * lift
    for first in range(_QUAD, _QUAD + 2):
        tile.a, tile.b, tile.c, tile.cull = first, first + 1, first + 2, 0
        call_kernel(job.fill_triangle, job, tile)


@device
def _clip_line(job: Job, tile: Tile, start: int, end: int) -> tuple[int, int]:
    """The rows of the ends that are left, or −1."""
    ends = tile.polygons[0]
    for corner, row in enumerate((start, end)):
        load_corner(job, tile, ends, corner, row)
    for plane in range(PLANES):
        has_start, has_end = clearance(job, ends, 0, plane) >= 0, clearance(job, ends, 1, plane) >= 0
        if not (has_start or has_end):
            return -1, -1
        if has_start != has_end:
            cut_edge(job, ends, int(has_end), int(has_start), plane, ends, int(has_start))
    return snap(tile, ends, 0), snap(tile, ends, 1)


@kernel
def scan_lines(job: Job, tile: Tile) -> None:
    draw, geometry, first_vertex, vertex_count, first_primitive, count = current_cluster(job, tile)
    project_cluster(job, tile, draw, geometry, first_vertex, vertex_count)
    screen = tile.screen
    for line in range(count):
        at = 4 * (first_primitive + line)
        start, end = geometry.corners[at] + 0, geometry.corners[at + 1] + 0
        if screen[4 * start + 3] or screen[4 * end + 3]:
            start, end = _clip_line(job, tile, start, end)
            if start < 0:
                continue
        run, rise = 1e-9 + screen[4 * end] - screen[4 * start], 0.0 + screen[4 * end + 1] - screen[4 * start + 1]
        scale = LINE_WIDTH * PIXEL / 2 / math.sqrt(run * run + rise * rise)
        tile.primitive_id = (tile.item << CLUSTER_BITS) + line
        _fill_quad(job, tile, start, end, int(run * scale) / PIXEL, int(rise * scale) / PIXEL, _LINE_LIFT)


@device
def _splat(job: Job, tile: Tile, x: Floats, y: Floats, nearness: Floats, radius: Floats, ids: Ints) -> None:
    """Each lane steps over its own square, all in time. Those with a negative radius draw nothing."""
    keys, reach = tile.key_words, select(radius < _ROUND_FROM, 1e9, radius * radius)
    right, bottom = minimum(x + radius, tile.width) - 1 / PIXEL, minimum(y + radius, tile.height) - 1 / PIXEL
    for sample in range(job.samples):
        offset_x, offset_y = job.sample_offsets[0, sample], job.sample_offsets[1, sample]
        left, top = first_pixel(x - radius, offset_x), first_pixel(y - radius, offset_y)
        columns, rows = count_of(pixels_to(right, left, offset_x)), count_of(pixels_to(bottom, top, offset_y))
        at, down = whole_number(top * STRIDE + left), top + offset_y
        for row in range(sample * PLANE, sample * PLANE + rows * STRIDE, STRIDE):
            across = left + offset_x
            for offset in range(row, row + columns):
                inside = (across <= right) & (down <= bottom)
                inside &= (across - x) * (across - x) + (down - y) * (down - y) <= reach
                scatter_maximum(keys, at, offset, paired(bits_of(select(inside, nearness, -1.0)), ids))
                across += 1.0
            down += 1.0


@kernel
def scan_points(job: Job, tile: Tile) -> None:
    """Each point is its own vertex."""
    draw, geometry, first_vertex, _, _, count = current_cluster(job, tile)
    least_width = max(job.largest_point * geometry.sparseness, 1.0)
    for start in range(0, count, LANES):
        x, y, nearness, _, inverse_w = projected(job, tile, draw, geometry, first_vertex + start)
        width = (
            floats(job.point_size)
            if job.point_size
            else clamp(inverse_w * draw.point_scale, least_width, job.largest_point)
        )
        radius, first_id = nearest_whole(width * (PIXEL / 2)) * (1 / PIXEL), (tile.item << CLUSTER_BITS) + start
        shown = (x + radius > 0.0) & (x - radius < tile.width) & (y + radius > 0.0) & (y - radius < tile.height)
        shown &= lane_numbers() < count - start
        if tile.group != LAYERED:
            x, y, radius = select(shown, x, 0.0), select(shown, y, 0.0), select(shown, radius, -1.0)
            _splat(job, tile, x, y, nearness, radius, lane_numbers() + first_id)
        elif any_lane(shown):
            for lane in range(LANES):
                if ints(shown)[lane]:
                    tile.screen[0], tile.screen[1], tile.screen[2] = x[lane], y[lane], nearness[lane]
                    tile.primitive_id = first_id + lane
                    _fill_quad(job, tile, 0, 0, radius[lane], 0.0, 1.0)
    touch_item(job, tile)
