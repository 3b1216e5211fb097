"""A NURBS surface as polygons."""

import numpy as np

from raster.formats.common.attributes import Piece
from raster.formats.common.damage import leaving_out
from raster.formats.common.nurbs import Basis, nurbs_surface
from raster.formats.common.parts import Faces
from raster.formats.fbx.document import Object
from raster.formats.fbx.geometry import Surface


def curved_surface(owner: Object) -> Surface:
    record, source = owner.record, owner.document.source
    with leaving_out(source, f"the NURBS surface {owner}"):
        columns, rows = (int(record["Dimensions"].number(axis)) for axis in (0, 1))
        orders = (int(record["NurbsSurfaceOrder"].number(axis)) for axis in (0, 1))
        bases = [Basis(order, record[f"KnotVector{axis}"].array()) for order, axis in zip(orders, "UV", strict=True)]
        vertices, faces = nurbs_surface(record["Points"].rows(4).reshape(rows, columns, 4), bases, source.budget)
        if record["FlipNormals"].number():
            faces = Faces(faces.corners[::-1], faces.sides)
        return Surface([Piece(0, vertices, faces, np.arange(len(vertices.positions)))], ("",))
    return Surface([])
