"""From the Z-buffer to packets, so that each primitive is shaded once per pixel however many samples it covers."""

from typing import Annotated

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import address_of, load, load_block, store
from raster.jit.simd import (
    any_lane,
    floats,
    from_bits,
    greatest,
    ints,
    least,
    maximum,
    select,
    unpaired,
    whole_number,
)
from raster.jit.struct import Struct, Table, aligned_zeros, call_kernel
from raster.jit.types import F32, I32, I64, LANES
from raster.pipeline.cull.record import DRAW, ITEM, Draw, Visible
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.shade.record import FIRST_REGISTER, HALF_ONES, MOST_TAPS, WAVE, Packet, Tap, Wave
from raster.pipeline.tiles.record import (
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    DARK,
    LAYERED,
    MOST_SAMPLES,
    PLANE,
    STRIDE,
    Tile,
    block_x,
    block_y,
    plane_of,
)

_OPEN_WAVES = 8
"""Materials alternate along a row. With a wave for each, they fill up, and a full one is much quicker per packet."""


class Waves(Struct):
    """One thread's. They run one at a time, so they share their registers and taps."""

    table: Table[Wave]
    waiting_ids: Annotated[I32, (MOST_SAMPLES * LANES,)]
    waiting_nearness: Annotated[F32, (MOST_SAMPLES * LANES,)]
    """The samples of a block that is being shared out among packets. One that has been taken has the id −1."""


class Shading(Struct):
    visible: Visible
    words: I64
    starts: I32
    """As in `Programs`."""
    waves: Table[Waves]


def new_waves(_thread: int, size_bits: int) -> Waves:
    stride = (1 << size_bits) + 16  # not a power of two, which would crowd the cache's sets
    registers = aligned_zeros(WAVE * stride, np.float32).reshape(WAVE, stride)
    registers[:, :HALF_ONES] = registers[:, HALF_ONES:FIRST_REGISTER].view(np.float16)[:] = 1
    wave = Wave(registers=registers.ravel(), stride=stride, taps=Table(Tap, WAVE * MOST_TAPS * 16))
    return Waves(table=Table.of(Wave, [wave] * _OPEN_WAVES))


@device
def _run_program(shading: Shading, wave: Wave) -> None:
    """It leaves the wave empty."""
    words, at = shading.words, wave.program
    while wave.count and words[at]:
        call_kernel(words[at], address_of(words, at + 2), wave)
        at += words[at + 1]
    wave.count = 0


@device
def _wave_for(shading: Shading, waves: Waves, program: int) -> Wave:
    """The one that is open for it; or else an empty one; or else the fullest, once that has run."""
    best = 0
    for index in range(_OPEN_WAVES):
        if waves.table[index].program == program:
            return waves.table[index]
        if (waves.table[index].count - 1) % WAVE > (waves.table[best].count - 1) % WAVE:
            best = index
    wave = waves.table[best]
    _run_program(shading, wave)
    wave.program = program
    return wave


@device
def _keys(tile: Tile, at: int, sample: int) -> tuple[Floats, Ints]:
    nearness, ids = unpaired(load_block(tile.keys, at + sample * PLANE, STRIDE))
    return from_bits(nearness), ids


@device
def _list_samples(waves: Waves, tile: Tile, plane: int, at: int, samples: int) -> Ints:
    """Those of a block that show something now wait for a packet. Returns each pixel's greatest id, or −1."""
    offered = ints(-1)
    for sample in range(samples):
        nearness, ids = _keys(tile, plane + at, sample)
        if tile.has_layers:
            ids = select(load_block(tile.transmittance, sample * PLANE + at, STRIDE) > DARK, ids, -1)
        store(waves.waiting_ids, sample * LANES, ids)
        store(waves.waiting_nearness, sample * LANES, nearness)
        offered = maximum(offered, ids)
    return offered


@device
def _take_samples(waves: Waves, tile: Tile, packet: Packet, ids: Ints, samples: int) -> Ints:
    """Gives the packet the waiting samples that show `ids`, and moves it to their centroid. Returns the next ids."""
    bits, count, weight, x, y, nearness = floats(0.0), floats(0.0), floats(0.0), floats(0.0), floats(0.0), floats(0.0)
    offered = ints(-1)
    for sample in range(samples):
        own_ids = load(waves.waiting_ids, sample * LANES)
        one, own_ids = select(own_ids == ids, 1.0, 0.0), select(own_ids == ids, -1, own_ids)
        store(waves.waiting_ids, sample * LANES, own_ids)
        offered, bits = maximum(offered, own_ids), bits + one * (1 << sample)
        if tile.has_layers:
            weight += one * load_block(tile.transmittance, sample * PLANE + packet.at, STRIDE)
        count, nearness = count + one, nearness + one * load(waves.waiting_nearness, sample * LANES)
        x, y = x + one * tile.pattern.offsets[0, sample], y + one * tile.pattern.offsets[1, sample]
    per_count = 1.0 / maximum(count, 1.0)
    packet.x += x * per_count - 0.5
    packet.y += y * per_count - 0.5
    packet.samples, packet.nearness = whole_number(bits), nearness * per_count
    packet.weight = (weight if tile.has_layers else count) * (1 / samples)
    return offered


@device
def _block(tile: Tile, at: int, samples: int) -> tuple[Floats, Ints, Ints]:
    """Each pixel's mean nearness, its first sample's id, and bits that are set if its samples differ in that."""
    (nearness, ids), splits = _keys(tile, at, 0), ints(0)
    for sample in range(1, samples):
        own_nearness, own_ids = _keys(tile, at, sample)
        nearness, splits = nearness + own_nearness, splits | (own_ids ^ ids)
    return nearness * (1 / samples), ids, splits


@device
def _take_full_blocks(
    wave: Wave, tile: Tile, draw: Draw, material: int, at: int, end: int, x: Floats, y: Floats, samples: int
) -> int:
    """Most blocks show only the draw that the last one did, with no pixel split. Returns how many do, from `at` on."""
    first_id, end_id, count = ints(draw.first_id), ints(draw.end_id), wave.count
    most = min((end - at + 3) >> 2, WAVE - count)
    for taken in range(most):
        nearness, ids, splits = _block(tile, at, samples)
        if any_lane((ids < first_id) | (ids >= end_id) | (splits != 0)):
            return taken
        packet = wave.packets[count + taken]
        packet.draw, packet.material, packet.at, packet.x, packet.y = draw, material, at, x, y
        packet.is_full, packet.is_uniform = 1, not any_lane(ids != ids[0])
        packet.samples, packet.weight, packet.nearness = ints(-1), floats(1.0), nearness
        store(packet.ids, 0, ids)
        at, x = at + BLOCK_WIDTH, x + BLOCK_WIDTH
    return most


@device
def _shade_layer(shading: Shading, waves: Waves, tile: Tile, layer: int, samples: int) -> None:
    plane, wave, material, first_id, end_id = plane_of(tile, layer, 0), waves.table[0], 0, 0, 0
    for index in range(_OPEN_WAVES):
        waves.table[index].tile, waves.table[index].plane = tile, plane
    has_layers, visible, draw = tile.has_layers, shading.visible, wave.packets[0].draw
    for band in range((tile.height + 1) >> 1):
        row, y = band * BLOCK_HEIGHT * STRIDE, floats(block_y()) + (tile.y + band * BLOCK_HEIGHT + 0.5)
        following, end, was_full = row + tile.lefts[band], row + tile.rights[band], False
        while following < end:
            at, x = following, floats(block_x()) + (tile.x + following - row + 0.5)
            if was_full:
                taken = _take_full_blocks(wave, tile, draw, material, at, end, x, y, samples)
                wave.count += taken
                following, was_full = at + taken * BLOCK_WIDTH, wave.count == WAVE
                if was_full:
                    _run_program(shading, wave)
                continue
            following += BLOCK_WIDTH
            if layer and layer > tile.layer_counts[at]:
                continue
            nearness, ids, splits = _block(tile, plane + at, samples)
            is_whole = not has_layers and not (samples > 1 and any_lane(splits != 0))
            if not is_whole:
                ids = _list_samples(waves, tile, plane, at, samples)
            # The pixels that offer a primitive of one draw make a packet.
            leader, last = greatest(ids) + 0, least(ids) + 0
            while leader >= 0:
                if not first_id <= leader < end_id:
                    draw = visible.draws[visible.items[(leader >> CLUSTER_BITS) * ITEM + DRAW]]
                    first_id, end_id, material = draw.first_id, draw.end_id, shading.starts[3 * draw.surface + 2] + 0
                    if shading.starts[3 * draw.surface + draw.has_planes] != wave.program:
                        wave = _wave_for(shading, waves, shading.starts[3 * draw.surface + draw.has_planes])
                packet, is_member = wave.packets[wave.count], ids >= first_id
                packet.draw, packet.material, packet.at, packet.x, packet.y = draw, material, at, x, y
                packet.is_full = was_full = is_whole and last >= first_id
                packet.is_uniform = not any_lane(is_member & (ids != leader))
                store(packet.ids, 0, select(is_member, ids, leader))
                if is_whole:
                    packet.samples, packet.weight = select(is_member, -1, 0), select(is_member, 1.0, 0.0)
                    packet.nearness, ids, last = nearness, select(is_member, -1, ids), -1
                else:
                    ids = _take_samples(waves, tile, packet, select(is_member, ids, -2), samples)
                leader, wave.count = greatest(ids) + 0, wave.count + 1
                if wave.count == WAVE:
                    _run_program(shading, wave)
    for index in range(_OPEN_WAVES):
        _run_program(shading, waves.table[index])


@kernel
def shade_tile(shading: Shading, tile: Tile) -> None:
    """Shades the opaque surfaces, or else each see-through layer, from the front."""
    waves = shading.waves[tile.thread]
    first, last = (1, tile.layer_count) if tile.group == LAYERED else (0, 0)
    for layer in range(first, last + 1):
        # Constant arguments give each common case a loop of its own.
        if tile.samples == 1:
            _shade_layer(shading, waves, tile, layer, 1)
        elif tile.samples == 2:
            _shade_layer(shading, waves, tile, layer, 2)
        elif tile.samples == 4:
            _shade_layer(shading, waves, tile, layer, 4)
        else:
            _shade_layer(shading, waves, tile, layer, tile.samples)
