"""A scene's meshes in the form that the pipeline draws. Each is prepared when first drawn, and keeps the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import Memo, memoized
from raster.jit.struct import Table
from raster.jit.threads import core_count, run_parallel
from raster.pipeline.prepare.block import Block, preparation_of, prepare
from raster.pipeline.prepare.record import Geometry
from raster.pipeline.prepare.sharing import FACES_PER_THREAD
from raster.pipeline.primitives import primitive_named
from raster.scene.flat import Flat
from raster.scene.mesh import Mesh
from raster.scene.packs import Pack, packs_of

_RECORD = np.dtype((np.void, Geometry.dtype.itemsize))
"""numpy copies a record as bytes many times faster than field by field."""
_UNSCANNED = Mesh([(0, 0, 0)])
"""Stands for the meshes whose primitive prepares and draws them itself."""


@dataclass(frozen=True, eq=False)
class Geometries:
    """In the order of `Flat.meshes`."""

    table: Table[Geometry]
    blocks: list[Block]
    block_of_mesh: Array

    def __post_init__(self) -> None:
        vars(self.table)["_blocks"] = self.blocks  # a frame holds only the table, whose rows point into them

    @property
    def cluster_counts(self) -> Array:
        return self.table.rows["cluster_count"]


_GEOMETRIES = Memo[Geometries]("geometries")
_HOMES = Memo[tuple[Block, int]]("block and row")


def geometries_of(flat: Flat, threads: int = 0) -> Geometries:
    """What is not yet prepared is, on this many threads or else on every core."""
    still = _GEOMETRIES.get(flat.tree, lambda: geometries_for(flat.tree.meshes, threads))
    deformed = flat.meshes[len(flat.tree.meshes) :]
    return _GEOMETRIES.get(flat, lambda: joined(still, geometries_for(deformed, threads))) if deformed else still


def mark_all_diagonals(flat: Flat) -> None:
    """Fills in `Geometry.diagonals`, which only drawing edges needs."""
    _mark_diagonals(geometries_of(flat))


@memoized()
def _mark_diagonals(geometries: Geometries) -> None:
    arrays = [block.outline.diagonals for block in geometries.blocks]
    spans = np.array([(array.ctypes.data, len(array), len(array)) for array in arrays]).reshape(-1, 3)
    geometries.table.rows["diagonals"] = spans[geometries.block_of_mesh]


def geometries_for(meshes: Sequence[Mesh], threads: int) -> Geometries:
    owners = [mesh.twin or mesh if primitive_named(mesh.kind).scans else _UNSCANNED for mesh in meshes]
    found = {mesh: _HOMES.find(mesh) for mesh in owners}
    made = {mesh: home for mesh, home in found.items() if home}
    for pack, block in _prepare_all([mesh for mesh in found if mesh not in made], threads).items():
        made |= {mesh: _HOMES.put(mesh, (block, row)) for row, mesh in enumerate(pack.meshes)}
    homes = [made[mesh] for mesh in owners]
    numbers: dict[Block, int] = {}
    block_of_mesh = np.array([numbers.setdefault(block, len(numbers)) for block, _ in homes], np.intp)
    starts = np.cumsum([0, *(len(block.rows) for block in numbers)])
    records = np.concatenate([np.empty(0, _RECORD), *(block.rows.view(_RECORD) for block in numbers)])
    rows = starts[block_of_mesh] + np.array([row for _, row in homes], np.intp)
    return Geometries(_table(records[rows]), list(numbers), block_of_mesh)


def _prepare_all(meshes: Sequence[Mesh], threads: int) -> dict[Pack, Block]:
    """Threads share a large mesh's work, and take the packs of small ones in turn."""
    packs = {pack: int(pack.face_starts[-1]) // FACES_PER_THREAD for _, pack in packs_of(meshes, preparation_of)}
    threads = (threads or core_count()) if len(packs) > 1 or any(packs.values()) else 1
    blocks = {pack: prepare(pack, min(worth, threads)) for pack, worth in packs.items() if worth > 1}
    small = [pack for pack in packs if pack not in blocks]
    waiting, faces = iter(small), sum(int(pack.face_starts[-1]) for pack in small)
    run_parallel(
        lambda _: blocks.update({pack: prepare(pack, 1) for pack in waiting}),
        min(threads, len(small), 1 + faces // FACES_PER_THREAD),
    )
    return blocks


def joined(first: Geometries, second: Geometries) -> Geometries:
    return Geometries(
        _table(np.concatenate([first.table.rows.view(_RECORD), second.table.rows.view(_RECORD)])),
        first.blocks + second.blocks,
        np.concatenate([first.block_of_mesh, second.block_of_mesh + len(first.blocks)]),
    )


def _table(records: Array) -> Table[Geometry]:
    table = Table(Geometry, len(records))
    table.rows.view(_RECORD)[:] = records
    return table
