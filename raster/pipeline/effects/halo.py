"""The halo: a selection drawn again, a little larger, white and mostly transparent."""

from dataclasses import replace

from raster.camera.transforms import scale, translate
from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, Mask, inline
from raster.jit.memory import load, store
from raster.jit.simd import floats, from_bits, ints, maximum, minimum, select, unpaired
from raster.jit.types import LANES
from raster.pipeline.tiles.record import HALO, PLANE, STRIDE, Tile, clear_touched
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View
from raster.scene.flat import Flat
from raster.scene.measure import enclosure

SCALE = 1.1
_OPACITY, _HIDDEN_OPACITY = 0.15, 0.06
"""In linear light. What is behind other things shows too, so that a part inside a machine can be found."""
_SAME_DEPTH = 0.9999
"""A flat selection's halo lies in its plane, and is not hidden by it."""


def with_halo(view: View, flat: Flat, row: int) -> View:
    centre = enclosure(flat, row).mean(axis=0)
    return replace(view, to_halo=view.to_camera @ translate(*centre) @ scale(SCALE) @ translate(*-centre))


def halo_steps(scan: Step) -> list[Step]:
    return [Step(_begin_halo), scan, Step(_draw_halo)]


@inline
def under_halo(light: Floats, cover: Floats, is_in_front: Mask) -> Floats:
    """A channel, or alpha."""
    opacity = cover * select(is_in_front, _OPACITY, _HIDDEN_OPACITY)
    return minimum(light, 1.0) * (1.0 - opacity) + opacity  # type: ignore[no-any-return]


@kernel
def _begin_halo(_: int, tile: Tile) -> None:
    """Empties the Z-buffer for it, having put the scene's nearness aside in `tile.transmittance`."""
    tile.group = HALO
    if tile.item_counts[HALO]:
        for at in range(0, tile.height * STRIDE, LANES):
            store(tile.transmittance, at, from_bits(unpaired(load(tile.keys, at))[0]) * _SAME_DEPTH)
        clear_touched(tile)


@kernel
def _draw_halo(_: int, tile: Tile) -> None:
    if not tile.item_counts[HALO]:
        return
    light, scene_nearness = tile.light, tile.transmittance
    for y in range(tile.height):
        for at in range(y * STRIDE + tile.lefts[y >> 1], y * STRIDE + tile.rights[y >> 1], LANES):
            cover, nearest = floats(0.0), ints(0)
            for sample in range(tile.samples):
                nearness, ids = unpaired(load(tile.keys, sample * PLANE + at))
                cover, nearest = cover + select(ids >= 0, 1 / tile.samples, 0.0), maximum(nearest, nearness)
            for plane in range(at, at + 4 * PLANE, PLANE):
                store(
                    light, plane, under_halo(load(light, plane), cover, from_bits(nearest) >= load(scene_nearness, at))
                )
