"""Lines and points, which have their width in pixels."""

import math

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints, Mask
from raster.jit.memory import scatter_maximum
from raster.jit.simd import any_lane, bits_of, clamp, floats, greatest, ints, lane_numbers, paired, rounded, select
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import CLUSTER_BITS, LAYERED, PIXEL, PLANE, STRIDE, SUBPIXEL_BITS, Job, Tile
from raster.pipeline.scan.clip import PLANES, clearance, cut_edge, load_corner, snap
from raster.pipeline.scan.triangles import UNUSED_KEYS, first_pixel, last_pixel
from raster.pipeline.scan.vertices import SPARE_ROW, current_cluster, project_cluster, projected, touch_item

LINE_WIDTH = 1.5
_LINE_LIFT = 1.0002
"""Lines are drawn a little nearer than they are, so that they show on the surface that they outline."""
_ROUND_FROM = 3 * PIXEL // 2
"""Points with a smaller radius are squares."""
_QUAD = SPARE_ROW + 4


@device
def _fill_quad(job: Job, tile: Tile, start: int, end: int, along_x: int, along_y: int, lift: float) -> None:
    """Round two rows of `tile.screen`. The vector along it is half a width long."""
    screen = tile.screen
    for corner in range(4):
        row, outward, sideways = end if corner & 2 else start, (corner & 2) - 1, 2 * (corner & 1) - 1
        at = 4 * (_QUAD + corner)
        screen[at] = screen[4 * row] + along_x * outward - along_y * sideways
        screen[at + 1] = screen[4 * row + 1] + along_y * outward + along_x * sideways
        tile.screen_floats[at + 2] = tile.screen_floats[4 * row + 2] * lift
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
        if screen[4 * start + 3] | screen[4 * end + 3]:
            start, end = _clip_line(job, tile, start, end)
            if start < 0:
                continue
        run, rise = 1e-9 + screen[4 * end] - screen[4 * start], 0.0 + screen[4 * end + 1] - screen[4 * start + 1]
        scale = LINE_WIDTH * PIXEL / 2 / math.sqrt(run * run + rise * rise)
        tile.primitive_id = (tile.item << CLUSTER_BITS) + line
        _fill_quad(job, tile, start, end, int(run * scale), int(rise * scale), _LINE_LIFT)


@device
def _splat(job: Job, tile: Tile, x: Ints, y: Ints, nearness: Floats, radius: Ints, shown: Mask, ids: Ints) -> None:
    keys, key = tile.keys, paired(bits_of(nearness), ids)
    reach = select(radius < _ROUND_FROM, 1 << 30, radius * radius)
    for sample in range(job.samples):
        offset_x, offset_y = job.sample_x[sample], job.sample_y[sample]
        left, top = first_pixel(x - radius, offset_x), first_pixel(y - radius, offset_y)
        last_column = last_pixel(x + radius - 1, offset_x, tile.width) - left
        last_row = last_pixel(y + radius - 1, offset_y, tile.height) - top
        is_live = shown & ((last_column | last_row) >= 0)
        at, columns = top * STRIDE + left + sample * PLANE, greatest(select(is_live, last_column, -1)) + 1
        for row in range(greatest(select(is_live, last_row, -1)) + 1):
            down = ((top + row) << SUBPIXEL_BITS) + offset_y - y
            for column in range(columns):
                across = ((left + column) << SUBPIXEL_BITS) + offset_x - x
                inside = (
                    is_live & (last_row >= row) & (last_column >= column) & (across * across + down * down <= reach)
                )
                scatter_maximum(keys, select(inside, at + (row * STRIDE + column), lane_numbers() + UNUSED_KEYS), key)


@kernel
def scan_points(job: Job, tile: Tile) -> None:
    """Each point is its own vertex."""
    draw, geometry, first_vertex, _, _, count = current_cluster(job, tile)
    for start in range(0, count, LANES):
        x, y, nearness, flags, inverse_w = projected(job, tile, draw, geometry, first_vertex + start)
        width = (
            floats(job.point_size) if job.point_size else clamp(inverse_w * draw.point_scale, 1.0, job.largest_point)
        )
        radius, first_id = rounded(width * (PIXEL / 2)), (tile.item << CLUSTER_BITS) + start
        shown = (flags == 0) & (lane_numbers() < count - start)
        if tile.group != LAYERED:
            _splat(job, tile, x, y, nearness, radius, shown, lane_numbers() + first_id)
        elif any_lane(shown):
            for lane in range(LANES):
                if ints(shown)[lane]:
                    tile.screen[0], tile.screen[1], tile.screen_floats[2] = x[lane], y[lane], nearness[lane]
                    tile.primitive_id = first_id + lane
                    _fill_quad(job, tile, 0, 0, radius[lane], 0, 1.0)
    touch_item(job, tile)
