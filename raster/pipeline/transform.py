"""Transform: each instance's matrices, composed in float64, and which of its faces may be dropped."""

from raster.jit.kernel import device, kernel
from raster.jit.types import F64x2
from raster.pipeline.layout import HALO, LAYERED, OPAQUE, Batch, Draw, Job, Lens
from raster.pipeline.prepare.record import Geometry

CULL_MODES = ("none", "auto", "back")
_AUTO, _BACK = CULL_MODES.index("auto"), CULL_MODES.index("back")
_POINT_OVERLAP = 1.5
"""A point's width in gaps between points: enough to close most holes."""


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
def transform(job: Job, batch: Batch) -> None:
    lens, model, to_camera, to_clip = job.lens, batch.scratch[0], batch.scratch[1], batch.scratch[2]
    for index in range(batch.first_draw, batch.end_draw):
        draw, is_halo = job.draws[index], index >= job.halo_start
        draw.instance, draw.surface = job.placements[3 * index], job.placements[3 * index + 2]
        surface = job.surfaces[draw.surface]
        geometry = surface.geometry
        for row in range(4):
            at = 16 * job.placements[3 * index + 1] + 4 * row
            model[row, 3] = job.world[at + 3]
            for axis in range(3):
                model[row, axis] = job.world[at + axis] * geometry.placement[3]
                model[row, 3] += job.world[at + axis] * geometry.placement[axis]
        _multiply(lens.to_camera[1 if is_halo else 0], model, to_camera)
        _multiply(lens.to_clip, to_camera, to_clip)
        for cell in range(16):
            draw.to_clip[cell] = to_clip[cell >> 2, cell & 3]
        for cell in range(12):
            draw.to_camera[cell] = to_camera[cell >> 2, cell & 3]
        determinant = _set_normal_matrix(draw, to_camera)

        draw.group = HALO if is_halo else LAYERED if surface.is_layered or job.layers_all else OPAQUE
        hides_backs = geometry.is_closed and not surface.is_layered and _is_beyond_near_plane(lens, geometry, to_clip)
        drops_backs = job.cull_mode == _BACK or (job.cull_mode == _AUTO and (surface.is_one_sided or hides_backs))
        # The image's y runs down, so a back face has a positive area, unless it is mirrored.
        draw.cull = (-1 if determinant < 0 else 1) if drops_backs and geometry.sides == 3 else 0
        if geometry.sides == 1:
            squares = 0.0
            for cell in range(9):
                squares += to_camera[cell // 3, cell % 3] ** 2
            draw.point_scale = _POINT_OVERLAP * geometry.spacing * (squares / 3) ** 0.5 * lens.to_clip[0, 0]
