"""A prepared mesh, as kernels read it."""

from typing import Annotated

from raster.jit.struct import Struct
from raster.jit.types import F32, F64, I32, LANES, U8

CLUSTER_BITS = 7
CLUSTER_PRIMITIVES = 1 << CLUSTER_BITS
CLUSTER_VERTICES = 256
"""So that a corner is a byte."""
NORMAL_STEPS = (1023, 1023, 511)
"""A unit normal is packed in 11, 11 and 10 bits, x highest, each counted from the middle of its range."""
CENTRE, HALF, RADIUS, AXIS, SPREAD, VOLUME = (LANES * field for field in (0, 3, 6, 7, 10, 11))
"""Where each field starts in the bounding volumes of eight clusters, and their length."""


class Geometry(Struct):
    """A mesh in clusters of neighbouring primitives, each with its own copy of the vertices that it uses.

    Meshes that were prepared together share every array but `starts` and `volumes`.
    """

    sides: int
    cluster_count: int
    is_closed: int
    spacing: float
    """Between neighbouring points of a cloud."""
    sparseness: float
    """The least share of the largest size that its points are given, so that a few are easy to see."""
    placement: Annotated[F64, (4,)]
    """The origin and the unit of `vertices`, in the mesh's coordinates."""
    box: Annotated[F32, (6,)]
    """Centre and half-size."""
    vertices: I32
    """The bits of x, y and z, and a packed normal."""
    corners: U8
    """Rows of four: three vertices, counted from the cluster's first. Their normals agree with their winding."""
    corner_words: I32
    faces: I32
    """Each primitive's row in the mesh's faces."""
    starts: I32
    """Each cluster's first vertex and first primitive."""
    volumes: F32
    uv: F32
    """Both sets, per vertex."""
    tangents: F32
    """Four numbers per vertex, as `Mesh` has them."""
    colors: I32
    face_colors: I32
    """Where values are interpolated, `colors` holds their places in a colour scale, and this its table."""
    diagonals: I32
    """Per primitive, a bit for each corner whose opposite side only splits a polygon."""
