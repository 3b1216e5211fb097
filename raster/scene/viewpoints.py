"""Cameras that ride on nodes."""

from dataclasses import replace

import numpy as np

from raster.arrays import unit
from raster.caching import memoized
from raster.camera.camera import Camera
from raster.scene import measure
from raster.scene.flat import Flat
from raster.scene.graph import Node


def placed_camera(flat: Flat, node: Node, rest: Flat) -> Camera | None:
    """In the world, at the node's first instance. While the node is scaled flat, it stays as it is at rest."""
    return _placed(flat, node, _box(rest)) or _placed(rest, node, _box(rest))


@memoized()
def _box(rest: Flat) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, measure.bounds(rest).tolist()))


@memoized(keep=1024)
def _placed(flat: Flat, node: Node, box: tuple[tuple[float, ...], ...]) -> Camera | None:
    """Its target, which an orbit turns about, is as far ahead as the centre of the box is."""
    if (camera := flat.tree.cameras.get(node)) is None:
        return None
    row = int(flat.tree.rows_within(flat.tree.numbers_of([node]))[1][0])
    linear, shift = flat.world[row, :3, :3], flat.world[row, :3, 3]
    eye, ahead, up = linear @ camera.eye + shift, linear @ (camera.target - camera.eye), linear @ camera.up
    if not (ahead.any() and up.any()):
        return None
    ahead = unit(ahead)
    reach = max((np.mean(box, axis=0) - eye) @ ahead, 0.1 * np.ptp(box, axis=0).max(), 1e-6 * np.abs(eye).max())
    extent = flat.overlay.extents.get(row, camera.extent) if flat.overlay else camera.extent
    return replace(camera, eye=eye, target=eye + (reach or 1) * ahead, up=unit(up), extent=extent)
