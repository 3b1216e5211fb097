"""What lines and points share. They have their width in pixels, and a normal only if one was given."""

import math

from raster.jit.kernel import device
from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.simd import clamp, dot, floats, normalized, select, triple
from raster.jit.struct import call_kernel
from raster.pipeline.lens import Lens, lifted, toward_eye
from raster.pipeline.primitives.corners import CORNER_PROVIDERS, from_pixel, uv_from_corners
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import SPARE_ROW
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage
from raster.pipeline.tiles.record import PIXEL, Tile
from raster.pipeline.vectors import rotated, row_times, vertex_at

STEEPEST = 4.0
"""A stroke is drawn nearer by this many of its half-widths, so that it shows on a surface up to this steep."""
_QUAD = SPARE_ROW + 4
_END_SIDES = 6
_END_COS, _END_SIN = math.cos(math.pi / _END_SIDES), math.sin(math.pi / _END_SIDES)


@device
def fill_quad(scanner: Scanner, tile: Tile, start: int, end: int, along_x: float, along_y: float, lift: float) -> None:
    """Round two rows of `scanner.screen`. The vector along it is half a width long."""
    screen = scanner.screen
    for corner in range(4):
        row, outward, sideways = end if corner & 2 else start, (corner & 2) - 1, 2 * (corner & 1) - 1
        at = 4 * (_QUAD + corner)
        screen[at] = screen[4 * row] + along_x * outward - along_y * sideways
        screen[at + 1] = screen[4 * row + 1] + along_y * outward + along_x * sideways
        screen[at + 2] = lifted(tile.lens, floats(screen[4 * row + 2]), lift)[0]
    for first in range(_QUAD, _QUAD + 2):
        scanner.a, scanner.b, scanner.c = first, first + 1, first + 2
        call_kernel(scanner.fill_triangle, scanner, tile)


@device
def fill_capsule(
    scanner: Scanner, tile: Tile, start: int, end: int, along_x: float, along_y: float, lift: float
) -> None:
    """As `fill_quad`, with round ends, so that lines join smoothly. It is a fan from its first corner."""
    screen, x, y = scanner.screen, -along_y * PIXEL, along_x * PIXEL
    for corner in range(2 * _END_SIDES + 2):
        row, at = start if corner <= _END_SIDES else end, _QUAD + (1 + (corner & 1) if corner else 0)
        screen[4 * at] = screen[4 * row] + int(x) / PIXEL
        screen[4 * at + 1] = screen[4 * row + 1] + int(y) / PIXEL
        screen[4 * at + 2] = lifted(tile.lens, floats(screen[4 * row + 2]), lift)[0]
        if corner != _END_SIDES:
            x, y = x * _END_COS - y * _END_SIN, x * _END_SIN + y * _END_COS
        if corner > 1:
            scanner.a, scanner.b, scanner.c = _QUAD, _QUAD + 1, _QUAD + 2
            call_kernel(scanner.fill_triangle, scanner, tile)


@stage("vertex_normal", "barycentrics", "barycentrics_dx", "barycentrics_dy", "depth", branches=True)
def interpolate_stroke(
    lens: Lens, packet: Packet, vertex_a: Ints, vertex_b: Ints
) -> tuple[Triple, Triple, Triple, Triple, Floats]:
    """A pixel of a line takes the values of its closest point. Strokes with no normals face the eye."""
    draw, along = packet.draw, floats(0.0)
    position, normal = vertex_at(draw.geometry.vertices, vertex_a)
    if draw.geometry.sides == 2:
        end, end_normal = vertex_at(draw.geometry.vertices, vertex_b)
        xs, ys = from_pixel(draw.to_clip, (position, end, end), packet.x, packet.y)
        run, rise = xs.y - xs.x, ys.y - ys.x
        along = clamp(-(xs.x * run + ys.x * rise) / (run * run + rise * rise), 0.0, 1.0)
        position, normal = position + (end - position) * along, normal + (end_normal - normal) * along
    normal, view = normalized(rotated(draw.normal_matrix, normal)), toward_eye(lens, packet.x, packet.y)
    normal *= select(dot(normal, view) < 0.0, -1.0, 1.0)
    normal, level = select(dot(normal, normal) > 0.5, normal, normalized(view)), triple(0.0, 0.0, 0.0)
    return normal, triple(1.0 - along, along, 0.0), level, level, -row_times(draw.to_camera, 2, position)


STROKE_PROVIDERS = {
    **CORNER_PROVIDERS,
    **{result.name: interpolate_stroke for result in interpolate_stroke.results},
    **dict.fromkeys(("u", "v"), uv_from_corners.using(uv_set=0)),
}
