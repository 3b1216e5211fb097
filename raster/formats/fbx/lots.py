"""The small meshes of a file that has many, read a lot at a time. The rest are left to `Geometry`."""

from contextlib import suppress

import numpy as np

from raster.arrays import Array
from raster.formats.common.attributes import Rate
from raster.formats.common.lots import FEWEST, MOST_CORNERS, Joined, as_one, cut, lots_of
from raster.formats.fbx.columns import Records
from raster.formats.fbx.document import Document, Object
from raster.formats.fbx.geometry import (
    LAYERS,
    RATES,
    Made,
    Surface,
    as_colors,
    layer_for,
    unmarked,
    with_short_diagonals,
)
from raster.formats.fbx.records import Record
from raster.jit.threads import core_count, run_parallel


def small_surfaces(document: Document, owners: list[Object], wanted_uv: set[str]) -> dict[Object, Surface]:
    """Of those among `owners` that are small, alike in their layers, and not deformed."""
    if len(owners) < FEWEST or document.is_old:
        return {}
    records = Records.of(document.tree, owners)
    sizes, is_rigged = records["PolygonVertexIndex"].sizes, document.has_inputs(owners, "Deformer")
    small = np.flatnonzero((sizes > 0) & (sizes <= MOST_CORNERS) & ~is_rigged & (records.counts("Shape") == 0))
    table, surfaces = _Table(records.take(small), wanted_uv), dict[Object, Surface]()
    lots = list(lots_of(table.forms, sizes[small]))
    document.source.budget.spend(8 * int(sizes[small].sum()), "its meshes")
    waiting = iter(lots)

    @np.errstate(all="ignore")
    def work(_: int) -> None:
        for lot in waiting:
            with suppress(ValueError):
                surfaces.update(zip([owners[place] for place in small[lot].tolist()], table.surfaces(lot), strict=True))

    run_parallel(work, min(core_count(), len(lots)))
    return surfaces


class _Table:
    """Where each mesh's arrays are."""

    def __init__(self, records: Records, wanted_uv: set[str]) -> None:
        self._positions, self._corners = records["Vertices"], records["PolygonVertexIndex"]
        self._layers: dict[str, tuple[list[str], Records, Records]] = {}
        forms, names = [], []
        for role, (kind, values, indices, _) in LAYERS.items():
            rows = records[kind].rows if role != "uv2" else np.full(len(records.rows), -1)
            for place in np.flatnonzero(records.counts(kind) > 1).tolist():
                rows[place] = layer_for(Record(records.tree, int(records.rows[place])), role, wanted_uv).row
            layers = Records(records.tree, rows)
            rates = layers["MappingInformationType"].texts()
            listed, indexed = layers[values], layers[indices]
            self._layers[role] = rates, listed, indexed
            forms += [rates, (listed.sizes != 0).tolist(), (indexed.sizes != 0).tolist()]
            names += [layers["Name"].texts()] if kind == "LayerElementUV" else []
        self._uv_names, materials = names, records["LayerElementMaterial"]
        self._choices = materials["Materials"]
        self._is_by_face = np.array([rate == "ByPolygon" for rate in materials["MappingInformationType"].texts()], bool)
        self.forms = list(zip(*forms, strict=True))

    def surfaces(self, lot: Array) -> list[Surface]:
        stored = self._corners.take(lot).arrays()
        ends = np.cumsum(stored.counts)
        corners, face_ends = unmarked(stored.rows, ends - 1)
        sides = Joined(np.diff(face_ends, prepend=-1), np.diff(np.searchsorted(face_ends, ends), prepend=0))
        given = {role: found for role in LAYERS if (found := self._attribute(role, lot))}
        piece = as_one(self._positions.take(lot).arrays(3), Joined(corners, stored.counts), sides, given)
        runs, labels = cut(
            piece.vertices, with_short_diagonals(piece).faces, sides.counts, self._keys(lot, sides.counts)
        )
        names = [each for role, each in zip(("uv", "uv2"), self._uv_names, strict=True) if role in given]
        surfaces = [Surface([], tuple([each[place] for each in names]), is_made=True) for place in lot.tolist()]
        for (place, key), mesh in zip(labels, runs.meshes([None] * len(labels)), strict=True):
            surfaces[place].pieces.append(Made(key, mesh))
        return surfaces

    def _attribute(self, role: str, lot: Array) -> tuple[Rate, Joined, Joined | None] | None:
        (rates, values, indices), first = self._layers[role], lot[0]
        if rates[first] not in RATES or not values.sizes[first]:
            return None
        rows = values.take(lot).arrays(LAYERS[role][3])
        rows = rows._replace(rows=as_colors(rows.rows)) if role == "colors" else rows
        return RATES[rates[first]], rows, indices.take(lot).arrays() if indices.sizes[first] else None

    def _keys(self, lot: Array, face_counts: Array) -> Array:
        """As `by_face`, for each mesh in turn."""
        choices = self._choices.take(lot).arrays()
        starts, face_starts = np.cumsum(choices.counts) - choices.counts, np.cumsum(face_counts) - face_counts
        firsts = np.where(choices.counts > 0, starts, len(choices.rows))
        lasts = firsts + np.maximum(choices.counts - 1, 0) * self._is_by_face[lot]
        places = np.repeat(firsts - face_starts, face_counts) + np.arange(face_counts.sum())
        keys: Array = np.append(choices.rows, 0).astype(np.int32)[np.minimum(places, np.repeat(lasts, face_counts))]
        return keys
