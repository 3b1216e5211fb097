"""Lines: each is clipped, and filled as a thin rectangle."""

import math

from raster.jit.kernel import device, kernel
from raster.pipeline.primitives import Footprint, Primitive
from raster.pipeline.primitives.strokes import STEEPEST, STROKE_PROVIDERS, fill_quad
from raster.pipeline.scan.clip import PLANES, clearance, cut_edge, load_corner, snap
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import project_cluster
from raster.pipeline.tiles.record import PIXEL, Tile

_WIDTH = 1.5


@device
def _clip_line(scanner: Scanner, tile: Tile, start: int, end: int) -> tuple[int, int]:
    """The rows of the ends that are left, or −1."""
    ends = scanner.polygons[0]
    for corner, row in enumerate((start, end)):
        load_corner(scanner, tile, ends, corner, row)
    for plane in range(PLANES):
        has_start, has_end = clearance(tile, ends, 0, plane) >= 0, clearance(tile, ends, 1, plane) >= 0
        if not (has_start or has_end):
            return -1, -1
        if has_start != has_end:
            cut_edge(tile, ends, int(has_end), int(has_start), plane, ends, int(has_start))
    return snap(scanner, ends, 0), snap(scanner, ends, 1)


@kernel
def scan_lines(_: int, scanner: Scanner, tile: Tile) -> None:
    project_cluster(scanner, tile)
    screen, corners = scanner.screen, scanner.draw.geometry.corners
    for line in range(scanner.primitive_count):
        at = 4 * (scanner.first_primitive + line)
        start, end = corners[at] + 0, corners[at + 1] + 0
        if screen[4 * start + 3] or screen[4 * end + 3]:
            start, end = _clip_line(scanner, tile, start, end)
            if start < 0:
                continue
        run, rise = 1e-9 + screen[4 * end] - screen[4 * start], 0.0 + screen[4 * end + 1] - screen[4 * start + 1]
        scale = _WIDTH * PIXEL / 2 / math.sqrt(run * run + rise * rise)
        scanner.primitive_id = scanner.first_id + line
        fill_quad(
            scanner, tile, start, end, int(run * scale) / PIXEL, int(rise * scale) / PIXEL, scanner.draw.kind.lift
        )


PRIMITIVE = Primitive(
    scans=(scan_lines, scan_lines),
    footprint=lambda sizing: Footprint(margin=_WIDTH, lift=STEEPEST * _WIDTH / 2 * sizing.has_surfaces),
    providers=STROKE_PROVIDERS,
)
