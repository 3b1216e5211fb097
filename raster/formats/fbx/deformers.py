"""A mesh's skin and its blend shapes."""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.formats.common.attributes import Piece
from raster.formats.common.rigging import Moves, rig_of
from raster.formats.fbx.document import Object
from raster.formats.fbx.records import Record
from raster.scene.rig import Rig


@dataclass(frozen=True)
class Slider:
    """A blend shape channel, which passes through one shape or more."""

    owner: Object
    property: str
    """The one of `owner` that sets it, in percent."""
    percent: float
    stops: Array
    """The percentage at which each of its shapes shows alone."""


class Deformers:
    def __init__(self, geometry: Object) -> None:
        self._geometry = geometry
        self.sliders: list[Slider] = []
        self._offsets: list[Moves] = []
        self._turns: list[Moves] = []
        # A NURBS surface's would move its control points, which its polygons do not have.
        is_polygons = geometry.subtype != "NurbsSurface"
        if is_polygons:
            self._read_blend_shapes()
        skins = (skin.inputs("Deformer", "Cluster") for skin in geometry.inputs("Deformer", "Skin") if is_polygons)
        self._clusters = [
            cluster for cluster in next(skins, []) if cluster.inputs("Model") and cluster.record["Weights"]
        ]
        self.joints = [cluster.inputs("Model")[0] for cluster in self._clusters]
        self._influences = None
        if moves := [self._moves(cluster.record, "Weights", 1) for cluster in self._clusters]:
            points, weights = map(np.concatenate, zip(*moves, strict=True))
            joints = np.repeat(np.arange(len(moves)), [len(moved) for moved, _ in moves])
            self._influences = points, joints, weights[:, 0]

    def _read_blend_shapes(self) -> None:
        """Up to version 7100, shapes are records of the mesh, each set by the property of its name."""
        geometry = self._geometry
        for shape in geometry.record.all("Shape"):
            self._add_slider(geometry, shape.text(), geometry.properties.number(shape.text()), [shape], np.zeros(0))
        for deformer in geometry.inputs("Deformer", "BlendShape"):
            for channel in deformer.inputs("Deformer", "BlendShapeChannel"):
                percent = channel.properties.number("DeformPercent", channel.record["DeformPercent"].number())
                shapes = [shape.record for shape in channel.inputs("Geometry")]
                self._add_slider(channel, "DeformPercent", percent, shapes, channel.record["FullWeights"].array())

    def _add_slider(self, owner: Object, name: str, percent: float, shapes: list[Record], full: Array) -> None:
        """Blender has no in-betweens, and its `full` weights are a mask over the shape's points."""
        mask, stops = None, np.full(len(shapes), 100.0)
        if self._geometry.document.blender_version:
            mask = full / 100
        else:
            stops[: len(full)] = np.nan_to_num(full[: len(stops)])
        if shapes:
            self.sliders.append(Slider(owner, name, percent, stops))
            self._offsets += [self._moves(shape, "Vertices", 3, mask) for shape in shapes]
            self._turns += [self._moves(shape, "Normals", 3, mask) for shape in shapes]

    def _moves(self, record: Record, name: str, width: int, mask: Array | None = None) -> Moves:
        points, rows = record["Indexes"].array(), record[name].rows(width)
        if len(rows) and len(rows) != len(points):
            raise record.error(f"a deformer of {self._geometry} has {len(points):,} points but {len(rows):,} {name}")
        self._geometry.document.source.budget.spend(rows.nbytes, "its deformers")
        return points[: len(rows)], rows * mask[:, None] if mask is not None and len(mask) == len(rows) else rows

    def inverse_binds(self) -> Array:
        """(joints, 4, 4) from the mesh's model to each joint, as they were when bound."""
        matrices = [cluster.record["Transform"].array() for cluster in self._clusters]
        return np.array([matrix.reshape(4, 4).T if len(matrix) == 16 else np.eye(4) for matrix in matrices])

    def rig(self, piece: Piece) -> Rig | None:
        if not (self.joints or self.sliders):
            return None
        return rig_of(piece, self._influences, self._offsets, self._turns, self._geometry.document.source.budget)
