"""The halo: a selection drawn again, a little larger, white and mostly transparent."""

from raster.camera.transforms import scale, translate
from raster.jit.kernel import kernel
from raster.jit.memory import load, store
from raster.jit.simd import floats, from_bits, ints, maximum, select, unpaired
from raster.jit.struct import call_kernel
from raster.jit.types import LANES
from raster.pipeline.layout import HALO, PLANE, STRIDE, Job, Tile
from raster.pipeline.lens import View
from raster.pipeline.scan.bins import clear_touched, has_items
from raster.scene.flat import Flat
from raster.scene.measure import enclosure

SCALE = 1.1
_OPACITY, _HIDDEN_OPACITY = 0.15, 0.06
"""In linear light. What is behind other things shows too, so that a part inside a machine can be found."""
_SAME_DEPTH = 0.9999
"""A flat selection's halo lies in its plane, and is not hidden by it."""


def set_halo(view: View, flat: Flat, row: int) -> None:
    centre = enclosure(flat, row).mean(axis=0)
    view.lens.to_camera[1] = view.to_camera @ translate(*centre) @ scale(SCALE) @ translate(*-centre)


@kernel
def draw_halo(job: Job, tile: Tile) -> None:
    """Scans it into an empty Z-buffer, having put the scene's nearness aside in `tile.clearness`."""
    if not has_items(job, tile, HALO):
        return
    light, scene_nearness = tile.light, tile.clearness
    for at in range(0, tile.height * STRIDE, LANES):
        store(scene_nearness, at, from_bits(unpaired(load(tile.keys, at))[0]) * _SAME_DEPTH)
    clear_touched(job, tile)
    tile.group = HALO
    call_kernel(job.scan_bin, job, tile)
    for y in range(tile.height):
        for at in range(y * STRIDE + tile.lefts[y >> 1], y * STRIDE + tile.rights[y >> 1], LANES):
            cover, nearest = floats(0.0), ints(0)
            for sample in range(job.samples):
                nearness, ids = unpaired(load(tile.keys, sample * PLANE + at))
                cover, nearest = cover + select(ids >= 0, 1 / job.samples, 0.0), maximum(nearest, nearness)
            opacity = cover * select(from_bits(nearest) >= load(scene_nearness, at), _OPACITY, _HIDDEN_OPACITY)
            for plane in range(at, at + 4 * PLANE, PLANE):
                store(light, plane, load(light, plane) * (1.0 - opacity) + opacity)
