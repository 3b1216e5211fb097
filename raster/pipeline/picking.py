"""Picking: a few pixels are drawn with every surface see-through, and one point of each instance is kept."""

import math
from dataclasses import dataclass

import numpy as np

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.options import Size, parse_size
from raster.pipeline.canvas import binned_canvas
from raster.pipeline.lens import view_of
from raster.pipeline.renderer import checked_camera
from raster.pipeline.scan.bins import clear_keys
from raster.pipeline.shade.programs import Look
from raster.scene.graph import NodePath, names
from raster.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class Hit:
    path: tuple[str, ...]
    """The names from the root."""
    edges: NodePath
    """The same path, which tells apart instances of one name."""
    id: int
    triangle: int
    depth: float
    position: Vector
    """In the world: at the pixel picked, or else at the closest one that shows this instance."""


def pick(scene: Scene, camera: Camera | None, size: Size, position: tuple[float, float], window: int = 4) -> list[Hit]:
    """Every instance within a square of `window` pixels round a position, hidden ones too, nearest first."""
    size, camera = parse_size(size), checked_camera(scene, camera)
    camera, flat = camera or scene.default_camera(size), scene.flat()
    if window < 1 or not all(map(math.isfinite, position)):
        raise ValueError(f"a pick needs a finite position and a window of a pixel or more, not {position} and {window}")
    first = np.array([math.floor(value) - window // 2 for value in position])
    (left, top), (right, bottom) = np.clip([first, first + window], 0, size).tolist()
    if left == right or top == bottom:
        return []
    view = view_of(flat, camera, size, (left, top, right - left, bottom - top))
    with binned_canvas(flat, view, "none", scene.look.get("point_size", 0), threads=1, layers_all=True) as canvas:
        ids = canvas.job.placements[::3]
        found = np.full((len(ids), 5), np.inf)
        canvas.job.hits, canvas.job.pointer = found, first + window // 2 - (left, top)
        canvas.run(Look("hits"), 1, [*canvas.scan, clear_keys])
    hits = []
    for draw in sorted(np.flatnonzero(np.isfinite(found[:, 0])), key=lambda draw: (found[draw, 1], ids[draw])):
        (_, depth, x, y, face), edges = found[draw].tolist(), flat.tree.path(flat.tree.instances[ids[draw]])
        place = camera.unproject((left + x, top + y), depth, size)
        hits.append(Hit(names(edges), edges, int(ids[draw]), int(face), depth, place))
    return hits
