"""A mesh's polygons and its layers: normals, texture coordinates, colours and materials."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.formats.common.attributes import Attribute, Piece, Rate, pieces
from raster.formats.common.corners import as_indices, bad_index, segments
from raster.formats.common.parts import Faces
from raster.formats.fbx.document import Object
from raster.formats.fbx.records import Record
from raster.scene.mesh import Mesh

RATES: dict[str, Rate] = {
    "ByPolygonVertex": "corner",
    "ByVertex": "vertex",
    "ByVertice": "vertex",
    "ByControlPoint": "vertex",
    "ByPolygon": "face",
    "AllSame": "all",
}
LAYERS = {
    "normals": ("LayerElementNormal", "Normals", "NormalsIndex", 3),
    "uv": ("LayerElementUV", "UV", "UVIndex", 2),
    "uv2": ("LayerElementUV", "UV", "UVIndex", 2),
    "colors": ("LayerElementColor", "Colors", "ColorIndex", 4),
}


class Made(NamedTuple):
    """A piece that is a mesh already, in no material."""

    key: int
    mesh: Mesh


@dataclass
class Surface:
    pieces: list[Piece | Made]
    """Each key is a place in its model's list of materials."""
    uv_names: tuple[str, ...] = ()
    """Of `uv` and `uv2`, as far as it has them."""
    first_faces: dict[int, int] = field(default_factory=dict)
    """By key, for files that choose textures by face."""
    is_made: bool = False


class Geometry:
    """A Geometry object or, before version 7000, a Model that holds the same records."""

    def __init__(self, owner: Object, wanted_uv: set[str]) -> None:
        self.owner, self.record = owner, owner.record
        self._layers = {role: layer for role in LAYERS if (layer := layer_for(self.record, role, wanted_uv))}

    def arrays(self) -> list[Record]:
        """The large ones that `surface` reads."""
        layers = (layer[name] for role, layer in self._layers.items() for name in LAYERS[role][1:3])
        return [self.record["Vertices"], self.record["PolygonVertexIndex"], *layers]

    def surface(self) -> Surface:
        positions = self.record["Vertices"].rows(3)
        faces = _polygons(self.record["PolygonVertexIndex"], len(positions))
        if not len(faces.corners):
            return Surface([])
        found = {role: self._attribute(role, len(positions), faces) for role in self._layers}
        attributes = {role: attribute for role, attribute in found.items() if attribute}
        keys = by_face(self.record["LayerElementMaterial"], "Materials", len(faces.sides))
        names = tuple(self._layers[role]["Name"].text() for role in ("uv", "uv2") if role in attributes)
        self.owner.document.source.budget.spend(8 * len(faces.corners), "this mesh")
        surface = Surface(list(map(with_short_diagonals, pieces(positions, faces, attributes, keys))), names)
        if self.owner.document.is_old:
            distinct, firsts = np.unique(keys, return_index=True)
            surface = replace(surface, first_faces=dict(zip(distinct.tolist(), firsts.tolist(), strict=True)))
        return surface

    def _attribute(self, role: str, point_count: int, faces: Faces) -> Attribute | None:
        layer, (_, values_name, indices_name, width) = self._layers[role], LAYERS[role]
        values, indices = layer[values_name].array(), layer[indices_name].array()
        values = values[: len(values) // width * width].reshape(-1, width)
        rate = RATES.get(layer["MappingInformationType"].text())
        if not len(values) or rate is None:
            return None
        if role == "colors":
            values = as_colors(values)
        is_direct = not len(indices)
        # Some old exporters say ByPolygon of what is by corner.
        if rate == "face" and len(values if is_direct else indices) == len(faces.corners):
            rate = "corner"
        attribute = Attribute(values, rate, None if is_direct else indices)
        if attribute.fits(point_count, faces):
            return attribute
        self.owner.document.source.warn(f"the {values_name} of {self.owner} are left out: there are too few")
        return None


def layer_for(mesh: Record, role: str, wanted_uv: set[str]) -> Record:
    """A mesh holds two sets of texture coordinates: its first, and the next that is in `wanted_uv`."""
    found = sorted(mesh.all(LAYERS[role][0]), key=Record.number)
    if role == "uv2":
        found = [layer for layer in found[1:] if layer["Name"].text() in wanted_uv]
    return found[0] if found else Record(mesh.tree, -1)


def as_colors(values: Array) -> Array:
    """Their alpha is more often a shader's mask than an opacity."""
    colors: Array = np.nan_to_num(values[:, :3]).clip(0, 1)
    return colors


def strokes(owner: Object) -> Surface:
    """A Line geometry's segments, or the points of a mesh that has no polygons."""
    record = owner.record
    positions = (record["Points"] or record["Vertices"]).rows(3)
    if record["PointsIndex"]:
        lines = _polygons(record["PointsIndex"], len(positions))
        faces = Faces.alike(segments(lines.corners, lines.sides))
    else:
        faces = Faces.alike(np.arange(len(positions))[:, None])
    return Surface(list(pieces(positions, faces, {}, np.zeros(len(faces.sides), int))))


def unmarked(stored: Array, lasts: Array | slice) -> tuple[Array, Array]:
    """The corners, and where the last of each polygon is: it is stored as −1 − its number.

    Some exporters leave a mesh's very last one plain, so `lasts` says where those are.
    """
    is_last = stored < 0
    plain = stored ^ (stored >> 31) if stored.dtype == np.int32 else np.where(is_last, -1 - stored, stored)
    is_last[lasts] = True
    return plain, np.flatnonzero(is_last)


def _polygons(record: Record, point_count: int) -> Faces:
    plain, ends = unmarked(record.array(), slice(-1, None))
    corners, bad = as_indices(plain, point_count)
    if bad is not None:
        raise record.error(bad_index(plain[bad], point_count))
    sides = ends + 1
    sides[1:] = ends[1:] - ends[:-1]
    return Faces(corners, sides)


def with_short_diagonals(piece: Piece) -> Piece:
    """A mesh splits a quad from its first corner. The shorter diagonal folds less, and is what FBX's readers take."""
    faces, is_quad = piece.faces, piece.faces.sides == 4
    if not is_quad.any():
        return piece
    places = slice(None) if is_quad.all() else np.repeat(is_quad, faces.sides)
    quads = faces.corners[places].reshape(-1, 4)
    a, b, c, d = (piece.vertices.positions.take(corner, axis=0) for corner in quads.T)
    first, second = (np.einsum("ij,ij->i", diagonal, diagonal) for diagonal in (c - a, d - b))
    corners = faces.corners.copy()
    corners[places] = np.where((second < first)[:, None], quads[:, [1, 2, 3, 0]], quads).ravel()
    return replace(piece, faces=replace(faces, corners=corners))


def by_face(layer: Record, name: str, count: int) -> Array:
    """(count,) a layer's choice for each face. Where its list is short, the last choice goes on."""
    choices = layer[name].array()[: count if layer["MappingInformationType"].text() == "ByPolygon" else 1]
    padded = np.full(count, choices[-1] if len(choices) else 0).astype(np.int32)
    padded[: len(choices)] = choices
    return padded
