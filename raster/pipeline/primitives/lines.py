"""Lines: each is clipped, and filled as a rectangle, with round ends if it is wide."""

import math

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.kernel import device, kernel
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.primitives import Footprint, Primitive, Sizing
from raster.pipeline.primitives.strokes import STEEPEST, STROKE_PROVIDERS, fill_capsule, fill_quad
from raster.pipeline.scan.clip import PLANES, clearance, cut_edge, load_corner, snap
from raster.pipeline.scan.record import Scanner
from raster.pipeline.scan.vertices import project_cluster, send_for_next
from raster.pipeline.tiles.record import PIXEL, Tile
from raster.scene.tree import Tree

_WIDTH = 1.5
_ROUND_FROM = 3.0
"""Narrower lines have square ends."""


class _Widths(Struct):
    of_surface: F32
    lift: float
    """In widths."""


@memoized()
def _widths_of(tree: Tree) -> Array:
    return np.array([mesh.material.line_width or _WIDTH for mesh in tree.meshes], np.float32)


def _footprint(sizing: Sizing) -> Footprint:
    widths, lift = _widths_of(sizing.tree), STEEPEST / 2 * sizing.has_surfaces
    widest = float(widths.max())
    return Footprint(_Widths(of_surface=widths, lift=lift), widest, lift * widest)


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
def scan_lines(widths: _Widths, scanner: Scanner, tile: Tile) -> None:
    project_cluster(scanner, tile)
    screen, corners = scanner.screen, scanner.draw.geometry.corners
    width = widths.of_surface[scanner.draw.surface]
    for line in range(scanner.primitive_count):
        if not line % LANES:
            send_for_next(scanner, line)
        at = 4 * (scanner.first_primitive + line)
        start, end = corners[at] + 0, corners[at + 1] + 0
        if screen[4 * start + 3] or screen[4 * end + 3]:
            start, end = _clip_line(scanner, tile, start, end)
            if start < 0:
                continue
        run, rise = 1e-9 + screen[4 * end] - screen[4 * start], 0.0 + screen[4 * end + 1] - screen[4 * start + 1]
        scale = width * PIXEL / 2 / math.sqrt(run * run + rise * rise)
        scanner.primitive_id = scanner.first_id + line
        along_x, along_y = int(run * scale) / PIXEL, int(rise * scale) / PIXEL
        if width < _ROUND_FROM:
            fill_quad(scanner, tile, start, end, along_x, along_y, width * widths.lift)
        else:
            fill_capsule(scanner, tile, start, end, along_x, along_y, width * widths.lift)


PRIMITIVE = Primitive(scans=(scan_lines, scan_lines), footprint=_footprint, providers=STROKE_PROVIDERS)
