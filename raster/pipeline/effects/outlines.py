"""Lines along creases, borders, silhouettes and a section's rim. They are real lines, so they are anti-aliased."""

import functools

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.pipeline.cull.extras import Extra, loose
from raster.pipeline.effects.silhouettes import Edges, find_edges, place_lines
from raster.pipeline.setup import Setup
from raster.scene.arranging import Cut, uncut
from raster.scene.flat import Flat, Tree
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.packs import Pack, packs_of

_WIDTH = 1.5
"""Pixels, in a picture 600 high."""
_HEAVIER = 1.6
"""A curved surface hides the inner half of its own silhouette's line."""
_MOST_LINES = 1 << 23


def outlines_of(setup: Setup) -> tuple[Extra, ...]:
    options, camera = setup.options, setup.camera
    is_light = options.shading in ("xray", "wireframe") and np.mean(options.background or 1) < 0.55
    width = options.line_width or round(_WIDTH * max(min(options.size) / 600, 0.9), 1)
    look, heavy = (_ink(bool(is_light), min(width * factor, 64)) for factor in (1, _HEAVIER))
    eye = (*camera.axes[2], 0.0) if camera.is_orthographic else (*camera.eye, 1.0)
    lines = _creases(uncut(setup.flat), look), _silhouettes(uncut(setup.flat), heavy, eye)
    return (*lines, _rim(setup.flat, look)) if isinstance(setup.flat, Cut) else lines


@functools.lru_cache(8)
def _ink(is_light: bool, width: float) -> Mesh:
    return Mesh(
        np.eye(3),
        [[0, 1]],
        material=Material((0.9, 0.93, 0.97) if is_light else (0.06, 0.07, 0.09), unlit=True, line_width=width),
    )


@memoized()
def _creases(flat: Flat, look: Mesh) -> Extra:
    return loose(look, _lines(flat, None))


@memoized()
def _silhouettes(flat: Flat, look: Mesh, eye: tuple[float, ...]) -> Extra:
    return loose(look, _lines(flat, np.array(eye)))


@memoized()
def _rim(flat: Cut, look: Mesh) -> Extra:
    from raster.pipeline.section.caps import rim_of

    rim = rim_of(flat)
    return loose(look, rim.in_world(rim.ends), is_cut=False)


def _lines(flat: Flat, eye: Array | None) -> Array:
    """(n, 2, 3) in the world: the sharp edges, or those between a face that an eye sees and one that it does not."""
    found, ids, room = [np.zeros((0, 6))], flat.shown(), 1 << 14
    for row_of_mesh, edges in _edges_of(flat):
        rows = row_of_mesh[flat.mesh[ids]]
        world, rows = flat.world[flat.tree.instances[ids[rows >= 0]]], rows[rows >= 0]
        placing = np.tile(np.eye(4), (len(rows), 1, 1)) * edges.placements[rows, 3, None, None]
        placing[:, :3, 3], placing[:, 3, 3] = edges.placements[rows, :3], 1
        matrices = world @ placing
        eyes = np.zeros((0, 4)) if eye is None else _local_eyes(matrices, eye)
        chosen, spans = (edges.sharp, edges.spans[rows, ::2]) if eye is None else (edges.bent, edges.spans[rows, :2])
        arrays = edges.points, edges.planes, chosen, spans.reshape(-1, 4), matrices.reshape(-1, 16), eyes
        facing = np.empty(len(edges.planes), np.uint8)
        while (count := place_lines(*arrays, facing, lines := np.empty((room, 6)))) > room:
            if (room := count) + sum(map(len, found)) > _MOST_LINES:
                raise ValueError(f"outlines: the scene needs more lines than the limit of {_MOST_LINES:,}")
        found.append(lines[:count])
    return np.concatenate(found).reshape(-1, 2, 3)


def _local_eyes(matrices: Array, eye: Array) -> Array:
    """By cofactors, which exist at zero scale."""
    with np.errstate(all="ignore"):
        columns = matrices[:, :3, :3].transpose(0, 2, 1)
        inverse = np.cross(columns[:, [1, 2, 0]], columns[:, [2, 0, 1]])
        places = np.einsum("nij,nj->ni", inverse, eye[:3] - eye[3] * matrices[:, :3, 3])
        return np.column_stack([places, eye[3] * (inverse[:, 0] * columns[:, 0]).sum(axis=1)])


def _edges_of(flat: Flat) -> list[tuple[Array, Edges]]:
    """Each pack's, with its row for each of the scene's meshes, or −1."""
    return _packed(flat.tree if flat.meshes is flat.tree.meshes else flat)


@memoized()
def _packed(owner: Flat | Tree) -> list[tuple[Array, Edges]]:
    packed = []
    for members, pack in packs_of(owner.meshes):
        if pack.meshes[0].kind == "triangles":
            rows = np.full(len(owner.meshes), -1)
            rows[members] = np.arange(len(members))
            packed.append((rows, _edges_of_mesh(pack.meshes[0]) if len(members) == 1 else find_edges(pack)))
    return packed


@memoized()
def _edges_of_mesh(mesh: Mesh) -> Edges:
    return find_edges(Pack([mesh]))
