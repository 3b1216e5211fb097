"""Where a file's nodes end up, and the cameras that hang from them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from raster.arrays import Matrix, unit
from raster.camera.camera import Camera
from raster.scene.graph import Node
from raster.scene.scene import Scene


def world_matrices(scene: Scene) -> dict[Node, Matrix]:
    """For the first instance of each node."""
    flat = scene.flat()
    edges, rows = np.unique(flat.tree.edge, return_index=True)
    return {flat.tree.edges[edges[index]].node: flat.world[rows[index]] for index in np.argsort(-rows).tolist()}


def lens(
    fov: float | None = None, height: float | None = None, near: float | None = None, far: float | None = None
) -> Camera:
    """At the origin and looking down −z, as in glTF and COLLADA. A clip plane that cannot be is left to the scene."""
    if height is not None:
        camera = Camera.orthographic((0, 0, 0), (0, 0, -1), height=height)
    else:
        camera = Camera.perspective((0, 0, 0), (0, 0, -1), fov=45.0 if fov is None else fov)
    with suppress(ValueError, TypeError):
        camera = replace(camera, near=near)
    with suppress(ValueError, TypeError):
        camera = replace(camera, far=far)
    return camera


def placed_cameras(scene: Scene, lenses: Iterable[tuple[Node, Camera]]) -> list[Camera]:
    """Each `lens` at its node. Its target, which an orbit turns about, is as far ahead as the scene's centre is."""
    lenses = list(lenses)
    if not lenses:
        return []
    world, box = world_matrices(scene), scene.bounds()
    cameras = []
    for node, camera in lenses:
        if node in world and world[node][:3, 1].any() and world[node][:3, 2].any():
            eye, ahead = world[node][:3, 3], -unit(world[node][:3, 2])
            reach = max((box.mean(axis=0) - eye) @ ahead, 0.1 * np.ptp(box, axis=0).max(), 1e-6 * np.abs(eye).max())
            cameras.append(replace(camera, eye=eye, target=eye + (reach or 1) * ahead, up=unit(world[node][:3, 1])))
    return cameras
