"""The halo: a selection drawn again, a little larger, white and mostly transparent."""

from raster.camera.transforms import scale, translate
from raster.jit.kernel import kernel
from raster.jit.memory import load, store
from raster.jit.simd import floats, select, unpaired
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import HALO, PLANE, STRIDE, Job, Tile
from raster.pipeline.lens import View
from raster.pipeline.scan.bins import has_items
from raster.scene.flat import Flat
from raster.scene.measure import enclosure

SCALE = 1.1
_OPACITY = 0.22
_LIFT = 2e-5
"""Toward the eye, in units of camera space: a flat selection's halo lies in its plane, and must still show."""


def set_halo(view: View, flat: Flat, row: int) -> None:
    centre = enclosure(flat, row).mean(axis=0)
    lift = translate(0, 0, _LIFT) if view.camera.is_orthographic else scale(1 - _LIFT)
    view.lens.to_camera[1] = lift @ view.to_camera @ translate(*centre) @ scale(SCALE) @ translate(*-centre)


@kernel
def draw_halo(job: Job, tile: Tile) -> None:
    """Its draws come last, so its samples are those with the highest ids."""
    if not has_items(job, tile, HALO):
        return
    tile.group, light, first_id = HALO, tile.light, job.draws[job.halo_start].first_id
    call_kernel(job.scan_bin, job, tile)
    for y in range(tile.height):
        for at in range(y * STRIDE + tile.lefts[y >> 1], y * STRIDE + tile.rights[y >> 1], LANES):
            opacity = floats(0.0)
            for sample in range(job.samples):
                opacity += select(
                    unpaired(load(tile.keys, sample * PLANE + at))[1] >= first_id, _OPACITY / job.samples, 0.0
                )
            for plane in range(at, at + 4 * PLANE, PLANE):
                store(light, plane, load(light, plane) * (1.0 - opacity) + opacity)
