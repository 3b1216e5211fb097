"""From the Z-buffer to packets, so that each primitive is shaded once per pixel however many samples it covers."""

import numpy as np

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import load_block, store_block
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    floats,
    from_bits,
    greatest,
    ints,
    maximum,
    paired,
    select,
    unpaired,
)
from raster.jit.struct import call_kernel
from raster.pipeline.layout import (
    BATCH,
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    CLUSTER_BITS,
    DRAW,
    ITEM,
    MOST_STAGES,
    PIXEL,
    PLANE,
    STRIDE,
    Job,
    Packet,
    Surface,
    Tile,
)
from raster.pipeline.scan.layers import DARK, FRONT, plane_of
from raster.pipeline.vectors import block_x, block_y, empty_key


@device
def surface_of(job: Job, packet: Packet) -> Surface:
    return job.surfaces[job.draws[packet.draw].surface]


@device
def _run_program(job: Job, tile: Tile, program: int, count: int) -> None:
    tile.packet_count, tile.map, step = count, 0, program * MOST_STAGES
    while count and job.programs[step]:
        call_kernel(job.programs[step], job, tile)
        step += 1


@device
def _keys(tile: Tile, at: int, sample: int) -> tuple[Floats, Ints]:
    nearness, ids = unpaired(load_block(tile.keys, at + sample * PLANE, STRIDE))
    return from_bits(nearness), ids


@device
def _fill_packet(job: Job, tile: Tile, packet: Packet, plane: int, ids: Ints, waiting: Ints, samples: int) -> Ints:
    """With the waiting samples that show `ids`, which it returns."""
    taken, count, weight, x, y, nearness = ints(0), floats(0.0), floats(0.0), floats(0.0), floats(0.0), floats(0.0)
    for sample in range(samples):
        own_nearness, own_ids = _keys(tile, plane + packet.at, sample)
        matches = (own_ids == ids) & ((waiting & (1 << sample)) != 0)
        one = select(matches, 1.0, 0.0)
        taken |= select(matches, 1 << sample, 0)
        weight += one * load_block(tile.clearness, sample * PLANE + packet.at, STRIDE) if tile.is_veiled else one
        if samples == 1:
            nearness = own_nearness
        else:
            count, nearness = count + one, nearness + own_nearness * one
            x, y = x + one * job.sample_x[sample], y + one * job.sample_y[sample]
    if samples > 1:
        share = 1.0 / maximum(count, 1.0)
        packet.x += x * share * (1 / PIXEL) - 0.5
        packet.y += y * share * (1 / PIXEL) - 0.5
        nearness, weight = nearness * share, weight * (1 / samples)
    packet.samples, packet.weight, packet.nearness = taken, weight, nearness
    return taken


@device
def _shade_plane(job: Job, tile: Tile, samples: int) -> None:
    plane, count, program, index, first_id, end_id = plane_of(job, tile.layer, 0), 0, 0, 0, 0, 0
    for band in range((tile.height + 1) >> 1):
        row, y = band * BLOCK_HEIGHT * STRIDE, floats(block_y() + (tile.y + band * BLOCK_HEIGHT)) + 0.5
        for at in range(row + tile.lefts[band], row + tile.rights[band], BLOCK_WIDTH):
            if tile.layer and tile.layer > tile.layer_counts[at]:
                continue
            waiting = ints(0)
            for sample in range(samples):
                shows = _keys(tile, plane + at, sample)[1] >= 0
                if tile.is_veiled:
                    shows &= load_block(tile.clearness, sample * PLANE + at, STRIDE) > DARK
                waiting |= select(shows, 1 << sample, 0)
            while any_lane(waiting != 0):
                # Each pixel offers the primitive of one waiting sample. Those of one draw make a packet.
                ids = ints(-1)
                for sample in range(samples):
                    ids = select((waiting & (1 << sample)) != 0, _keys(tile, plane + at, sample)[1], ids)
                leader = np.int64(greatest(ids))
                if not first_id <= leader < end_id:
                    index = job.items[(leader >> CLUSTER_BITS) * ITEM + DRAW]
                    draw = job.draws[index]
                    first_id, end_id = draw.first_id, draw.end_id
                    wanted = (job.normal_program_of if tile.writes_normals else job.program_of)[draw.surface]
                    if wanted != program:
                        _run_program(job, tile, program, count)
                        program, count = wanted, 0
                packet, is_member = tile.packets[count], ids >= first_id
                packet.draw, packet.at, packet.ids = index, at, select(is_member, ids, leader)
                packet.x, packet.y = floats(block_x() + (tile.x + at - row)) + 0.5, y
                waiting ^= _fill_packet(job, tile, packet, plane, select(is_member, ids, -2), waiting, samples)
                count += 1
                if count == BATCH:
                    _run_program(job, tile, program, count)
                    count = 0
    _run_program(job, tile, program, count)


@kernel
def shade_plane(job: Job, tile: Tile) -> None:
    """Shades `tile.layer`. Constant arguments give each common case a loop of its own."""
    if job.samples == 1:
        _shade_plane(job, tile, 1)
    elif job.samples == 4:
        _shade_plane(job, tile, 4)
    else:
        _shade_plane(job, tile, job.samples)


@kernel
def shade_opaque(job: Job, tile: Tile) -> None:
    tile.layer = 0
    call_kernel(job.shade_plane, job, tile)


@device
def add_light(tile: Tile, at: int, channel: int, amount: Floats) -> None:
    at += channel * PLANE
    store_block(tile.light, at, STRIDE, load_block(tile.light, at, STRIDE) + amount)


@kernel
def accumulate(job: Job, tile: Tile) -> None:
    """The last stage of every program that makes colour."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        at, color, weight = packet.at, clamp(packet.color, 0.0, 1.0), packet.weight
        if tile.layer:
            weight *= clamp(packet.alpha, 0.0, 1.0)
        add_light(tile, at, 0, color.x * weight)
        add_light(tile, at, 1, color.y * weight)
        add_light(tile, at, 2, color.z * weight)
        add_light(tile, at, 3, weight)


@kernel
def cut_out(job: Job, tile: Tile) -> None:
    """Makes alpha all or nothing."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        cutoff = surface_of(job, packet).cutoff
        packet.alpha = floats(packet.alpha >= (cutoff if cutoff >= 0 else job.glass_cutoff))


@kernel
def veil(job: Job, tile: Tile) -> None:
    """Dims what lies behind a layer, and remembers the nearest one that is solid enough to have a depth."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        at, passed = packet.at, 1.0 - clamp(packet.alpha, 0.0, 1.0)
        for sample in range(job.samples):
            factor = select((packet.samples & (1 << sample)) != 0, passed, 1.0)
            plane = sample * PLANE + at
            store_block(tile.clearness, plane, STRIDE, load_block(tile.clearness, plane, STRIDE) * factor)
        if job.samples == 1:
            is_solid = (packet.samples != 0) & (packet.alpha >= job.glass_cutoff)
            key = select(is_solid, paired(bits_of(packet.nearness), packet.ids), empty_key(0.0))
            store_block(tile.keys, FRONT + at, STRIDE, maximum(load_block(tile.keys, FRONT + at, STRIDE), key))
