"""Marks on what would stop a model from printing."""

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.pipeline.cull.extras import Extra, loose
from raster.scene.arranging import uncut
from raster.scene.flat import Flat
from raster.scene.material import Material
from raster.scene.mesh import Mesh
from raster.scene.solidity import solidity

OPEN, NON_MANIFOLD, REVERSED = (1.0, 0.12, 0.12), (0.88, 0.12, 1.0), (0.16, 0.47, 1.0)
_WIDTH = 3.0
_OPEN, _NON_MANIFOLD = (
    Mesh(np.eye(3), [[0, 1]], material=Material(color, unlit=True, line_width=_WIDTH)) for color in (OPEN, NON_MANIFOLD)
)
# No file's material is both unlit and glowing, so the print view knows this one for a mark.
_REVERSED = Mesh(np.eye(3), [[0, 1, 2]], material=Material(REVERSED, unlit=True, emissive=REVERSED))
_OVER_DECALS = 12


def defects_of(flat: Flat) -> tuple[Extra, ...]:
    return _defects(uncut(flat))


@memoized()
def _defects(flat: Flat) -> tuple[Extra, ...]:
    found = solidity(flat)
    # From both sides, since a decal is drawn nearer only from its front.
    backward = found.reversed_triangles()
    marks: list[tuple[Mesh, Array, int]] = [
        (_REVERSED, np.concatenate([backward, backward[:, ::-1]]), _OVER_DECALS),
        (_OPEN, found.open_segments(), 0),
        (_NON_MANIFOLD, found.non_manifold_segments(), 0),
    ]
    return tuple(loose(look, corners, decal) for look, corners, decal in marks if len(corners))
