"""Splats as kernels read them: prepared, placed in a view, and projected into a tile."""

from typing import Annotated

from raster.jit.struct import Struct, Table
from raster.jit.types import F32, I32, I64, LANES
from raster.pipeline.lens import Lens
from raster.pipeline.tiles.record import BANDS, BLOCK_WIDTH, TILE_WIDTH

CLUSTER = 64
"""Neighbouring splats of much the same size, which are culled together.

Each group of eight is a sample of the whole cluster, and the first groups are those that matter most."""
CENTRE, AXES, LOG_OPACITY, TINT, SHAPE = (LANES * field for field in (0, 3, 12, 13, 16))
"""Where each field starts in the shapes of eight splats, and their length."""
DEGREE_STARTS = tuple(LANES * words for words in (0, 5, 13, 24))
"""Likewise, for the harmonics of degree 1, 2 and 3."""
FAINTEST = 1 / 255
"""A splat ends where it is more transparent than this."""
BLUR = 0.3
"""The variance, in pixels, that trainers add to every splat so that none falls between pixels."""

X, Y, SLANT, ACROSS, DOWN, PEAK, NEARNESS, NUMBER, RED, GREEN, BLUE, BOX, ELLIPSE = range(13)
"""The columns of a projected splat, and their number. See `project.py`."""
COLUMNS = TILE_WIDTH // BLOCK_WIDTH + 1
"""Blocks in a band, and one more so that bands do not crowd the cache's sets."""
BLOCKS = COLUMNS * BANDS
PIXEL_PLANES, SURFACE_PLANES = 4, 6


class Cloud(Struct):
    """One mesh of splats. It is padded to whole clusters with splats that have no opacity."""

    shapes: F32
    harmonics: I32
    """Two bfloat16 to a word: red, green and blue of each term in turn."""
    words: int
    """Of those, for eight splats."""
    antialiased: int
    boxes: F32
    """For each cluster: the middle and half the size of the box round its centres, and its longest radius."""
    faces: I32
    """Each splat's row in the mesh's faces."""


class Placed(Struct):
    """An instance, as this frame's camera sees it."""

    cloud: Cloud
    instance: int
    to_clip: Annotated[F32, (16,)]
    eye: Annotated[F32, (4,)]
    """In the cloud's homogeneous coordinates."""
    plane: Annotated[F32, (4,)]
    """Likewise. A section keeps the centres at which it is negative."""


class Clusters(Struct):
    """Those that are in view, nearest first."""

    lens: Lens
    placed: Table[Placed]
    farthest: float
    """The least nearness that is drawn."""
    log_faintest: float
    """The logarithm of the opacity at which splats are cut off."""
    density: float
    """Splats for each pixel of a cluster's area, past which it is thinned out."""
    slack: Annotated[F32, (4,)]
    """Left, top, right and bottom. Perspective stretches a splat beyond them no more than one on them."""
    count: int
    ranks: I32
    """The `rank_of` the nearest that any of its centres can be."""
    sources: I32
    """Rows of three: its row in `placed`, its number in that cloud, and how many of its groups are drawn."""
    boxes: I32
    """Rows of four: left, top, right and bottom in the image."""
    tile_counts: I32


class Blender(Struct):
    """One thread's working space."""

    bin: I32
    """The clusters that reach the tile."""
    ellipses: F32
    words: I32
    """The same memory."""
    waiting: I64
    """The rank of an ellipse, and under it its row."""
    ready: I64
    """Twice as long, for sorting."""
    histogram: I32
    first_ready: int
    end_ready: int
    pixels: F32
    """For each block, its transmittance and three planes that depend on the kind of blending."""
    surfaces: F32
    """For each block, what the splats are drawn among. See `surfaces.py`."""
    open_blocks: Annotated[I64, (BANDS,)]
    """A bit for each block of a band in which a splat could still show."""
    spent: float
    """A pixel with less transmittance than this takes no more splats."""
    work: int
    """Blocks blended since `open_blocks` was brought up to date."""
    is_among: int
    """Whether `surfaces` holds for this tile."""
    is_drawn: int
    """Whether any splat reached this tile. If none did, `pixels` holds nothing."""
    lanes: Annotated[I32, (2 * LANES,)]
    columns: Annotated[F32, (COLUMNS * LANES,)]
    """The x of each block's pixels."""


class Splatting(Struct):
    clusters: Clusters
    blenders: Table[Blender]
    blend: int
    blend_among: int
    note_surfaces: int
    """The addresses of those kernels. The last two are zero unless there is colour to mix with that of surfaces."""
    has_color: int
    spent: float
