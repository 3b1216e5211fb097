"""Transform: each instance's matrices, composed in float64, and which of its faces may be dropped."""

from raster.jit.kernel import device, kernel
from raster.jit.types import F64x2
from raster.pipeline.cull.record import (
    CULL_MODES,
    DECAL,
    GEOMETRY,
    INSTANCE,
    IS_LAYERED,
    IS_ONE_SIDED,
    KIND,
    ROW,
    SURFACE,
    Batch,
    Culling,
    Draw,
)
from raster.pipeline.lens import Lens
from raster.pipeline.prepare.record import Geometry
from raster.pipeline.tiles.record import HALO, LAYERED, OPAQUE

_CLOSED, _AUTO, _BACK = map(CULL_MODES.index, ("closed", "auto", "back"))


@device
def _multiply(a: F64x2, b: F64x2, product: F64x2) -> None:
    for row in range(4):
        for column in range(4):
            total = 0.0
            for term in range(4):
                total += a[row, term] * b[term, column]
            product[row, column] = total


@device
def _set_normal_matrix(draw: Draw, to_camera: F64x2) -> float:
    """The cofactors, which follow the winding through a mirror and exist at zero scale. Returns the determinant."""
    largest, determinant = 1e-150, 0.0
    for row in range(3):
        for column in range(3):
            largest = max(largest, abs(to_camera[row, column]))
    for row in range(3):
        below, last = (row + 1) % 3, (row + 2) % 3
        for column in range(3):
            after, final = (column + 1) % 3, (column + 2) % 3
            cofactor = (
                to_camera[below, after] * to_camera[last, final] - to_camera[below, final] * to_camera[last, after]
            )
            draw.normal_matrix[4 * row + column] = cofactor * (1 / largest**2)
            determinant += cofactor * to_camera[row, column] / 3
    return determinant


@device
def _is_beyond_near_plane(lens: Lens, geometry: Geometry, to_clip: F64x2) -> bool:
    clearance = lens.nearest * to_clip[3, 3] - to_clip[2, 3]
    for axis in range(3):
        slope = lens.nearest * to_clip[3, axis] - to_clip[2, axis]
        clearance += slope * geometry.box[axis] - abs(slope) * geometry.box[3 + axis]
    return bool(clearance > 0)


@kernel
def transform(culling: Culling, batch: Batch) -> None:
    lens, model, to_camera, to_clip = culling.lens, batch.scratch[0], batch.scratch[1], batch.scratch[2]
    for index in range(batch.first_draw, batch.end_draw):
        draw, placement, is_halo = culling.visible.draws[index], culling.placements[index], index >= culling.halo_start
        draw.instance, draw.surface, draw.decal = placement[INSTANCE], placement[SURFACE], placement[DECAL]
        draw.geometry = geometry = culling.geometries[placement[GEOMETRY]]
        draw.kind = culling.kinds[placement[KIND]]
        # From the geometry's own units to the world, to camera space and to clip space.
        for row in range(4):
            at = 16 * placement[ROW] + 4 * row
            model[row, 3] = culling.world[at + 3]
            for axis in range(3):
                model[row, axis] = culling.world[at + axis] * geometry.placement[3]
                model[row, 3] += culling.world[at + axis] * geometry.placement[axis]
        _multiply(culling.to_camera[1 if is_halo else 0], model, to_camera)
        _multiply(lens.to_clip, to_camera, to_clip)
        for cell in range(16):
            draw.to_clip[cell] = to_clip[cell >> 2, cell & 3]
        for cell in range(12):
            draw.to_camera[cell] = to_camera[cell >> 2, cell & 3]
        draw.handedness = -1 if _set_normal_matrix(draw, to_camera) < 0 else 1

        is_layered, mode = placement[IS_LAYERED], culling.cull_mode
        draw.group = HALO if is_halo else LAYERED if is_layered or culling.layers_all else OPAQUE
        # A closed, opaque mesh hides its own back faces, unless the near plane cuts it open.
        hides_backs = geometry.is_closed and not is_layered and _is_beyond_near_plane(lens, geometry, to_clip)
        drops_backs = mode >= (_CLOSED if hides_backs else _AUTO if placement[IS_ONE_SIDED] else _BACK)
        draw.cull = draw.handedness if drops_backs and geometry.sides == 3 else 0
        is_plain = not (len(geometry.uv) or len(geometry.colors) or len(geometry.face_colors))
        backs_could_differ = not draw.cull and (culling.halo_start > 1 or not is_plain)
        draw.has_offset = geometry.sides == 3 and (draw.decal > 0 or backs_could_differ)
