"""What culling takes, and what it leaves for the later stages."""

from typing import Annotated

from raster.jit.struct import Struct, Table
from raster.jit.types import F32, F64, I32, I64, I32x2
from raster.pipeline.lens import Lens
from raster.pipeline.prepare.record import Geometry

FIRST_VERTEX, FIRST_PRIMITIVE, VERTICES, PRIMITIVES, DRAW, GROUP, LEFT, TOP, RIGHT, BOTTOM, NEAREST = range(11)
"""The columns of an item, which is a cluster in view. A primitive's id is item × 128 + its place."""
SET_UPS, ITEM = 11, 12
"""The last column, which counts the `Scan.set_ups` that it has had; and their number."""
INSTANCE, ROW, SURFACE, GEOMETRY, DECAL, KIND, IS_LAYERED, IS_ONE_SIDED, PLACEMENT = range(9)
"""The columns of a placement, and their number."""
CULL_MODES = ("none", "closed", "auto", "back")
"""Each drops more back faces than the last. "closed" drops only those that their own mesh hides."""


class Kind(Struct):
    """How this frame draws one kind of primitive."""

    scans: Annotated[I64, (2,)]
    """The addresses of the kernels that scan an opaque cluster and a see-through one."""
    settings: int
    """The address of the record that they take first."""
    margin: float
    """Pixels that it covers beyond its vertices."""
    lift: float
    """Pixels by which it may be drawn nearer than it is."""


class Draw(Struct):
    """An instance, as this frame's camera sees it."""

    to_clip: Annotated[F32, (16,)]
    to_camera: Annotated[F32, (12,)]
    normal_matrix: Annotated[F32, (12,)]
    geometry: Geometry
    kind: Kind
    instance: int
    surface: int
    group: int
    handedness: float
    """−1 if it is mirrored. The image's y runs down, so a back face has an area of this sign."""
    cull: float
    """The sign of the area of the triangles to drop, or zero."""
    decal: float
    """How many earlier instances it may lie on, one upon another."""
    has_offset: int
    """Whether it needs a polygon offset: whether two faces in one place could look different."""
    first_id: int
    end_id: int
    has_planes: int
    """Whether its triangles are large enough to be set up as planes."""
    planes: int
    """Added to an id, this gives the number of its plane."""


class Visible(Struct):
    draws: Table[Draw]
    items: I32
    bin_starts: I32
    bins: I32
    """For each tile and group, its items, nearest first."""


class Batch(Struct):
    """Draws that one thread transforms and culls, with room of their own among the items."""

    first_draw: int
    end_draw: int
    first_item: int
    end_item: int
    primitive_count: int
    scratch: Annotated[F64, (3, 4, 4)]


class Culling(Struct):
    lens: Lens
    to_camera: Annotated[F64, (2, 4, 4)]
    """From the world: for the scene, and for the halo."""
    world: F64
    placements: I32x2
    geometries: Table[Geometry]
    kinds: Table[Kind]
    halo_start: int
    cull_mode: int
    layers_all: int
    batches: Table[Batch]
    order: I32
    visible: Visible
