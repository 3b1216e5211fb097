"""The last stages of a program: adding a packet's light to the tile, front to back (Porter and Duff, 1984)."""

from typing import Annotated, Any

from raster.jit.lanes import Floats, HalfTriple, inline
from raster.jit.memory import load, load_block, store_block
from raster.jit.simd import bits_of, clamp, floats, maximum, minimum, paired, select
from raster.jit.struct import Struct
from raster.pipeline.shade.record import Packet, Wave
from raster.pipeline.shade.stage import ONE, FromMaterial, stage
from raster.pipeline.tiles.record import FRONT, PLANE, STRIDE, Tile, empty_key

BRIGHTEST = 6e4
"""Far past white under any exposure. Bounding light also rids idle lanes of NaN."""
_Cutoff = Annotated[Floats, FromMaterial(lambda material, _: max(material.alpha_cutoff, 0))]


class Solidity(Struct):
    least_alpha: float
    """From which a see-through surface has a depth and an id."""


@stage("alpha")
def cut_out(alpha: Floats, cutoff: _Cutoff) -> Floats:
    return floats(alpha >= cutoff)


@stage("alpha")
def make_solid(solidity: Solidity, alpha: Floats) -> Floats:
    return floats(alpha >= solidity.least_alpha)


@inline
def add_to_planes(tile: Tile, packet: Packet, alpha: Floats, first: Any, amounts: tuple[Floats, ...]) -> None:
    light, at, weight = tile.light, packet.at, packet.weight * alpha
    for channel, amount in enumerate(amounts):
        place = (first + channel) * PLANE + at
        store_block(light, place, STRIDE, load_block(light, place, STRIDE) + amount * weight)


@stage()
def accumulate(tile: Tile, packet: Packet, color: HalfTriple, alpha: Floats = ONE) -> None:
    bounded = (minimum(part, BRIGHTEST) for part in color.parts)
    add_to_planes(tile, packet, clamp(alpha, 0.0, 1.0), 0, (*bounded, floats(1.0)))


@stage(branches=True)
def attenuate(tile: Tile, packet: Packet, solidity: Solidity, alpha: Floats) -> None:
    """Dims what lies behind a layer, and remembers the nearest one that is solid enough to have a depth."""
    at, passed = packet.at, 1.0 - clamp(alpha, 0.0, 1.0)
    for sample in range(tile.samples):
        factor = select((packet.samples & (1 << sample)) != 0, passed, 1.0)
        plane = sample * PLANE + at
        store_block(tile.transmittance, plane, STRIDE, load_block(tile.transmittance, plane, STRIDE) * factor)
    is_solid = ((packet.samples & 1) != 0) & (alpha >= solidity.least_alpha)
    key = select(is_solid, paired(bits_of(packet.nearness), load(packet.ids, 0)), empty_key(0.0))
    store_block(tile.keys, FRONT + at, STRIDE, maximum(load_block(tile.keys, FRONT + at, STRIDE), key))


@stage(branches=True)
def keep_solid(tile: Tile, wave: Wave, packet: Packet, alpha: Floats) -> None:
    """Moves the samples of a layer that are not cut out to the Z-buffer. Nothing behind them is looked at again."""
    keys, transmittance = tile.keys, tile.transmittance
    for sample in range(tile.samples):
        at, is_kept = sample * PLANE + packet.at, ((packet.samples & (1 << sample)) != 0) & (alpha > 0.0)
        key = select(is_kept, load_block(keys, wave.plane + at, STRIDE), empty_key(0.0))
        store_block(keys, at, STRIDE, maximum(load_block(keys, at, STRIDE), key))
        store_block(transmittance, at, STRIDE, select(is_kept, 0.0, load_block(transmittance, at, STRIDE)))
