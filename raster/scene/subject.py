"""What a picture is of, for framing it: all that shows, less stray points and parts that are scaled to nothing."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.caching import memoized
from raster.camera.camera import Camera
from raster.camera.framing import Support
from raster.camera.key_light import key_over_ground, with_shadow
from raster.scene import measure
from raster.scene.flat import Flat
from raster.scene.light import Light
from raster.scene.mesh import Mesh

_NOTHING = 1e-7
"""As a share of the largest part's size. No picture that holds that part could show one so thin."""
_LOWEST_SUN = math.sin(math.radians(25))
"""The shadow of a lower light runs on until the ground has faded."""
_DIMENSIONS_ROOM = 0.06
"""Round the box, as a share of its diagonal."""


def subject_support(flat: Flat, directions: Array, row: int = 0) -> Array:
    """As `measure.support`. A row with nothing else to show counts whole."""
    subject = _subject(flat)
    return measure.support(subject if subject and len(subject.shown(row)) else flat, directions, row)


def dimensioned_support(flat: Flat, directions: Array) -> Array:
    """Of the box that `dimensions` measures, with room for its lines."""
    low, high = measure.bounds(flat)
    room = _DIMENSIONS_ROOM * math.dist(low, high) * np.linalg.norm(directions, axis=1)
    return np.asarray(np.maximum(directions * low, directions * high).sum(axis=1) + room)


def with_shadows(support: Support, lights: Sequence[Light] | None, up: Vector, camera: Camera) -> Support:
    """A subject together with what the distant lights, or with None the default rig, throw on the ground."""
    suns = [key_over_ground(camera, up)] if lights is None else []
    for light in lights or ():
        if light.direction is not None:
            suns.append(unit(light.direction @ camera.axes if light.on_camera else light.direction))
    return with_shadow(support, np.reshape([sun for sun in suns if sun @ up >= _LOWEST_SUN], (-1, 3)), up)


@memoized()
def _subject(flat: Flat) -> Flat | None:
    """None if that is all of it."""
    tree, trimmed = flat.tree, {}
    if any(mesh.faces.shape[1] == 1 for mesh in tree.meshes):
        shown = {node: flat.swapped.get(node, tree.node_meshes[at]) for node, at in tree.nodes.items()}
        clouds = {node: mesh for node, mesh in shown.items() if mesh and mesh.faces.shape[1] == 1 and not mesh.rig}
        trimmed = {node: bulk for node, mesh in clouds.items() if (bulk := _without_strays(mesh))}
    collapsed = tree.instances[_collapsed(flat)]
    if not (trimmed or len(collapsed)):
        return None
    visible = flat.visible.copy()
    visible[collapsed] = False
    return replace(flat, visible=visible, swapped=flat.swapped | trimmed)


def _collapsed(flat: Flat) -> Array:
    """The ids that their transforms shrink to a point, or their triangles to a line."""
    ids = flat.shown()
    if len(ids) < 2:
        return ids[:0]
    linear, mesh = flat.world[flat.tree.instances[ids], :3, :3], flat.mesh[ids]
    x, y, z = np.sqrt(np.einsum("nij,nij->jn", linear, linear))
    most, middle = np.maximum(np.maximum(x, y), z), np.maximum(np.minimum(x, y), np.minimum(np.maximum(x, y), z))
    corners = np.array([each.faces.shape[1] for each in flat.meshes])[mesh]
    size = np.ptp(flat.mesh_bounds, axis=1).max(axis=1)[mesh]
    is_thin = np.where(corners == 3, middle, most) * size < _NOTHING * (most * size).max()
    # A point is drawn some pixels wide, whatever its size.
    collapsed: Array = ids[np.where(corners == 1, most == 0, is_thin)]
    return collapsed


@memoized()
def _without_strays(cloud: Mesh) -> Mesh | None:
    from raster.scene.splats import Splats
    from raster.scene.strays import stray_rows

    if isinstance(cloud, Splats) and len(cloud.faces):
        return cloud.subject()
    strays = stray_rows(cloud.used_vertices, cloud.bounds) if len(cloud.faces) else ()
    return Mesh(np.delete(cloud.used_vertices, strays, axis=0), copy=False) if len(strays) else None
