"""Picking: a few pixels are drawn with every surface see-through, and one point of each instance is kept."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.options import Size, parse_size
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.run import Selection
from raster.pipeline.renderer import Renderer, checked_camera
from raster.pipeline.resolve.outputs import Hits
from raster.pipeline.shade.look import Look
from raster.pipeline.view import view_of
from raster.scene.graph import NodePath, names
from raster.scene.snapshot import Viewable


@dataclass(frozen=True, eq=False)
class Hit:
    path: tuple[str, ...]
    """The names from the root."""
    edges: NodePath
    """The same path, which tells apart instances of one name."""
    id: int
    triangle: int
    """−1 on a section's cap."""
    depth: float
    position: Vector
    """In the world: at the pixel picked, or else at the closest one that shows this instance."""


def pick(
    scene: Viewable, camera: Camera | None, size: Size, position: tuple[float, float], window: int = 4, **options: Any
) -> list[Hit]:
    """Every instance within a square of `window` pixels round a position, hidden ones too, nearest first.

    `options` are those of the picture, such as its `section`.
    """
    size, camera, renderer = parse_size(size), checked_camera(scene, camera), Renderer(**options)
    scene = renderer.shown(scene)
    camera, flat = camera or scene.default_camera(size), scene.flat()
    if window < 1 or not all(map(math.isfinite, position)):
        raise ValueError(f"a pick needs a finite position and a window of a pixel or more, not {position} and {window}")
    first = np.array([math.floor(value) - window // 2 for value in position])
    (left, top), (right, bottom) = np.clip([first, first + window], 0, size).tolist()
    if left == right or top == bottom:
        return []
    view = view_of(flat, camera, size, (left, top, right - left, bottom - top))
    found = np.full((len(flat.tree.instances), 5), np.inf)
    with Canvas(flat, view, Selection(layers_all=True), renderer.options_for(scene).point_size, threads=1) as canvas:
        canvas.uniforms["hits"] = Hits(rows=found, pointer=first + window // 2 - (left, top))
        canvas.run(1, [*canvas.scan_all(canvas.shade(Look("hits"))), *canvas.own_steps("hits")])
    hits = []
    for instance in sorted(np.flatnonzero(np.isfinite(found[:, 0])).tolist(), key=lambda at: (found[at, 1], -at)):
        (_, depth, x, y, face), edges = found[instance].tolist(), flat.tree.path(flat.tree.instances[instance])
        place = camera.unproject((left + x, top + y), depth, size)
        hits.append(Hit(names(edges), edges, instance, int(face), depth, place))
    return hits
