"""The records that the stages share, and the sizes that shape them.

Clip space is (X, Y, Q, W). X/W and Y/W are image coordinates. Q/W is *nearness*: it is positive, grows toward the eye
and is linear across the image, and so the Z-buffer holds it. Camera space is scaled so that the scene is about 1 away.
"""

from typing import Annotated

from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.struct import Struct, Table
from raster.jit.types import F32, F64, I32, I64, LANES, U8, U16, F64x2
from raster.pipeline.prepare.record import Geometry

TILE_WIDTH, TILE_HEIGHT = 128, 64
"""Larger tiles see fewer clusters twice; smaller ones stay in cache and share out more evenly."""
STRIDE = TILE_WIDTH + LANES
PLANE = STRIDE * TILE_HEIGHT + 5 * LANES
"""Elements in a row and in a plane of a tile. Neither is a power of two, which would crowd the cache's sets."""
BLOCK_WIDTH, BLOCK_HEIGHT = 4, 2
"""The pixels in one vector."""
BANDS = TILE_HEIGHT // BLOCK_HEIGHT
"""Rows of blocks in a tile."""

SUBPIXEL_BITS = 8
PIXEL = 1 << SUBPIXEL_BITS
MOST_SAMPLES = 16

FIRST_VERTEX, FIRST_PRIMITIVE, VERTICES, PRIMITIVES, DRAW, GROUP, LEFT, TOP, RIGHT, BOTTOM, NEAREST, ITEM = range(12)
"""The columns of an item, which is a cluster in view, and their number. A primitive's id is item × 128 + its place."""

OPAQUE, LAYERED, HALO, GROUPS = range(4)
"""Each tile has a bin of items for each group."""
LAYERS = 8
"""See-through surfaces that a sample keeps in one pass. More take more passes."""
BATCH = 32
"""Packets shaded by one call of a stage."""
MOST_STAGES = 32
WHITE_LAMPS = 3
PLANE_ROWS = 5
"""Rows of four floats that hold a large triangle's normal and texture coordinates."""
MOST_PLANES = 1 << 17


class Map(Struct):
    texels: I32
    """Each level has a border of one texel, which holds what wraps there."""
    level_starts: Annotated[I32, (16,)]
    last_level: int
    width: int
    height: int
    wrap_u: int
    wrap_v: int
    is_nearest: int
    uv_set: int
    transform: Annotated[F32, (6,)]
    """From u and v to s and t, which run from the image's top-left corner."""
    to_texels: Annotated[F32, (6,)]


class Surface(Struct):
    """A mesh with its material. Colours are linear."""

    geometry: Geometry
    maps: Table[Map]
    color: Annotated[F32, (4,)]
    emissive: Annotated[F32, (3,)]
    is_layered: int
    is_one_sided: int
    cutoff: float
    """Negative if it blends."""
    specular: float
    shininess: float
    highlight_cosine: float
    highlight_sine: float
    """Of the angle beyond which a highlight is too faint to change a byte."""
    metallic: float
    roughness: float
    normal_scale: float
    occlusion_strength: float


class Draw(Struct):
    """An instance, as this frame's camera sees it."""

    to_clip: Annotated[F32, (16,)]
    to_camera: Annotated[F32, (12,)]
    normal_matrix: Annotated[F32, (12,)]
    instance: int
    surface: int
    group: int
    cull: int
    """The sign of the image area of the triangles to drop, or zero."""
    first_id: int
    end_id: int
    has_planes: int
    planes: int
    """Added to an id, this gives its place in the job's planes."""
    point_scale: float
    """A point's width in pixels, times W."""


class Batch(Struct):
    """Draws that one thread transforms and culls, with room of their own among the job's items and planes."""

    first_draw: int
    end_draw: int
    first_item: int
    end_item: int
    first_plane: int
    end_plane: int
    primitive_count: int
    scratch: Annotated[F64, (3, 4, 4)]


class Packet(Struct):
    """A block of pixels that show one draw. Lanes of no weight hold harmless values."""

    draw: int
    surface: Surface
    at: int
    is_full: int
    """Whether it has every sample of the block."""
    ids: Annotated[I32, (LANES,)]
    samples: Ints
    """A bit for each sample that shows the primitive."""
    weight: Floats
    x: Floats
    y: Floats
    nearness: Floats
    """With x and y, the centroid of those samples."""
    normal: Triple
    """Of any length, in camera space, on the side that is seen."""
    normal_scale: Floats
    """One over that length, once it is lit."""
    color: Triple
    alpha: Floats
    sunlit: Floats
    u: Floats
    v: Floats
    u_dx: Floats
    v_dx: Floats
    u_dy: Floats
    v_dy: Floats
    primitive: Ints
    vertex_a: Ints
    vertex_b: Ints
    vertex_c: Ints
    shares: Triple
    """Barycentric coordinates, perspective-correct."""
    shares_dx: Triple
    shares_dy: Triple
    side: Floats
    """−1 where the vertices' normals have been turned round to face the eye."""
    map: Map
    first_level: int
    last_level: int
    s: Floats
    t: Floats
    detail: Ints
    """The level, in 128ths."""
    texels: Ints
    in_shadow_map: Triple
    metallic: Floats
    roughness: Floats
    openness: Floats


class TexelPlace(Struct):
    """Where a packet samples one level of a map."""

    packet: Packet
    step: int
    at: Ints
    across: Ints
    down: Ints


class Lamp(Struct):
    place: Annotated[F32, (4,)]
    """In camera space: a unit direction and 0, or a position and 1."""
    color: Annotated[F32, (4,)]
    """The last is 1 if it makes highlights."""


class Lens(Struct):
    width: int
    height: int
    to_camera: Annotated[F64, (2, 4, 4)]
    """From the world: for the scene, and for the halo."""
    to_clip: Annotated[F64, (4, 4)]
    is_perspective: int
    nearest: float
    farthest: float
    """The nearness of the clip planes."""
    ray: Annotated[F32, (4,)]
    """Scale and offset from image x, and from image y, to camera space at W = 1."""
    view_ray: Annotated[F32, (4,)]
    """Likewise, to a vector toward the eye whose z is 1."""
    backdrop: float
    """The depth at which an orthographic camera's nearness is zero."""
    unit: float
    """Scene units in one of camera space."""
    front: float
    back: float
    """The depths that the scene spans."""


class Shadow(Struct):
    depths: F32
    nearest: F32
    """The least depth that the filter would see from each texel. What is no deeper is wholly lit."""
    side: int
    to_map: Annotated[F32, (16,)]
    """From camera space to the map's (x·w, y·w, depth, w)."""
    texel: float
    """Its size in camera space, at w = 1."""


class Floor(Struct):
    from_image: Annotated[F32, (9,)]
    to_silhouette: Annotated[F32, (9,)]
    silhouette: F32
    side: int
    shadow_opacity: float
    pool: Annotated[F32, (4,)]
    """The colour and opacity of the lit ground."""
    grid_origin: Annotated[F32, (2,)]
    axis_origin: Annotated[F32, (2,)]
    axis_colors: Annotated[F32, (6,)]
    grid_step: float
    grid_shade: float


class Job(Struct):
    """One frame."""

    lens: Lens
    surfaces: Table[Surface]
    world: F64
    placements: I32
    """Per draw: its instance, its row of `world` and its surface."""
    halo_start: int
    cull_mode: int
    layers_all: int
    point_size: float
    largest_point: float

    draws: Table[Draw]
    batches: Table[Batch]
    items: I32
    primitive_count: int
    order: I32
    bin_starts: I32
    bins: I32
    planes: F32
    some_ids: Annotated[I32, (LANES,)]

    samples: int
    sample_x: Annotated[I32, (MOST_SAMPLES,)]
    sample_y: Annotated[I32, (MOST_SAMPLES,)]
    sample_offsets: Annotated[F32, (2, MOST_SAMPLES)]
    """The same, in pixels rather than in 256ths."""
    stages: Annotated[I64, (MOST_STAGES,)]
    programs: I64
    """Rows of shading stages, each ended by a zero."""
    program_of: I32
    normal_program_of: I32
    """Per surface."""
    scan_bin: int
    fill_triangle: int
    clip_triangle: int
    shade_plane: int
    scan_layered_triangles: int
    """The addresses of kernels that others call."""

    lamps: Table[Lamp]
    has_point_lamps: int
    beams: Annotated[F32, (3 * WHITE_LAMPS,)]
    """If the lamps are few, white and distant: toward each, times its intensity."""
    ambient: float
    sky: Annotated[F32, (3,)]
    """Up in camera space. Its length is how much more ambient light comes from there."""
    glass_cutoff: float
    has_shadows: int
    shadow: Shadow
    has_floor: int
    floor: Floor
    backgrounds: F32
    """Per row: linear red, green, blue and alpha."""
    byte_of_step: U8
    taps: I32
    tap_scales: F32
    margin: int

    color: I32
    depth: F32
    ids: I32
    triangles: I32
    normals: F32
    nearness: F32
    hits: F64x2
    pointer: Annotated[F64, (2,)]
    ticket: Annotated[I64, (16,)]


class Tile(Struct):
    """One thread's working space. Between tiles, `keys` is clear and `light` is zero."""

    x: int
    y: int
    width: int
    height: int
    snapped_corner: Annotated[F32, (2,)]
    """x and y, plus the number whose addition snaps a vertex."""
    first_bin: int
    group: int
    item: int
    primitive_id: int
    cull: int
    a: int
    b: int
    c: int
    """The rows of `screen` that the next triangle joins."""
    is_veiled: int
    """Whether `clearness` holds for this tile."""
    overflowed: int
    layer: int
    """To shade: 0 is the opaque one."""
    writes_normals: int
    packet_count: int
    map: int
    lefts: Annotated[I32, (BANDS + LANES,)]
    rights: Annotated[I32, (BANDS + LANES,)]
    """The pixels that have been touched in each band."""
    spans: Annotated[I32, (2 * LANES,)]
    edge_offsets: Annotated[I32, (MOST_SAMPLES, 3)]
    nearness_offsets: Annotated[F32, (MOST_SAMPLES,)]
    polygons: Annotated[F64, (2, 12, 5)]
    screen: F32
    """Per vertex: x and y from the tile's corner, in steps of 1/256, nearness, and whether it needs clipping."""
    queue: I32
    """Small triangles: three corners and the place in the cluster."""
    queue_bytes: U8
    keys: F64
    """Nearness in the upper word and a primitive's id in the lower, so that one `max` is the whole Z-test."""
    key_words: I64
    layer_counts: I32
    clearness: F32
    """Per sample, the share of light that gets through the layers shaded so far."""
    light: F32
    """Planes of linear red, green, blue, each times alpha, and alpha."""
    steps: I32
    step_halves: U16
    """Light on its way to bytes, for a batch of packets or for one row."""
    step_starts: Annotated[I32, (TILE_WIDTH // LANES,)]
    texel_places: Annotated[Table[TexelPlace], (BATCH,)]
    packets: Annotated[Table[Packet], (BATCH,)]
