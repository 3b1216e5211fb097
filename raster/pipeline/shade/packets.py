"""From the Z-buffer to packets, so that each primitive is shaded once per pixel however many samples it covers."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Ints
from raster.jit.memory import load, load_block, prefetch, store, store_block
from raster.jit.simd import (
    any_lane,
    bits_of,
    clamp,
    floats,
    from_bits,
    greatest,
    ints,
    least,
    maximum,
    minimum,
    paired,
    select,
    unpaired,
)
from raster.jit.struct import call_kernel
from raster.pipeline.layout import (
    BATCH,
    BLOCK_HEIGHT,
    BLOCK_WIDTH,
    DRAW,
    ITEM,
    MOST_STAGES,
    PLANE,
    STRIDE,
    Job,
    Packet,
    Tile,
)
from raster.pipeline.prepare.record import CLUSTER_BITS
from raster.pipeline.scan.layers import DARK, FRONT, plane_of
from raster.pipeline.vectors import block_x, block_y, empty_key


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
def _take_samples(job: Job, tile: Tile, packet: Packet, plane: int, ids: Ints, waiting: Ints, samples: int) -> None:
    """Gives the packet the waiting samples that show `ids`, and moves it to their centroid."""
    taken, count, weight, x, y, nearness = ints(0), floats(0.0), floats(0.0), floats(0.0), floats(0.0), floats(0.0)
    for sample in range(samples):
        own_nearness, own_ids = _keys(tile, plane + packet.at, sample)
        matches = (own_ids == ids) & ((waiting & (1 << sample)) != 0)
        one = select(matches, 1.0, 0.0)
        taken |= select(matches, 1 << sample, 0)
        if tile.is_veiled:
            weight += one * load_block(tile.clearness, sample * PLANE + packet.at, STRIDE)
        count, nearness = count + one, nearness + own_nearness * one
        x, y = x + one * job.sample_offsets[0, sample], y + one * job.sample_offsets[1, sample]
    share = 1.0 / maximum(count, 1.0)
    packet.x += x * share - 0.5
    packet.y += y * share - 0.5
    packet.samples, packet.nearness = taken, nearness * share
    packet.weight = (weight if tile.is_veiled else count) * (1 / samples)


@device
def _waiting(tile: Tile, plane: int, at: int, samples: int) -> Ints:
    """A bit for each sample that shows something."""
    waiting = ints(0)
    for sample in range(samples):
        shows = _keys(tile, plane + at, sample)[1] >= 0
        if tile.is_veiled:
            shows &= load_block(tile.clearness, sample * PLANE + at, STRIDE) > DARK
        waiting |= select(shows, 1 << sample, 0)
    return waiting


@device
def _offered(tile: Tile, at: int, waiting: Ints, samples: int) -> Ints:
    """For each pixel, the id of one waiting sample, or −1."""
    ids = ints(-1)
    for sample in range(samples):
        ids = select((waiting & (1 << sample)) != 0, _keys(tile, at, sample)[1], ids)
    return ids


@device
def _shade_plane(job: Job, tile: Tile, samples: int) -> None:
    plane, count, program, index, first_id, end_id = plane_of(job, tile.layer, 0), 0, 0, 0, 0, 0
    is_veiled, layer, waiting, surface = tile.is_veiled, tile.layer, ints(0), tile.packets[0].surface
    # The picture's memory is slow to reach, so it is sent for now: each block asks for one of its two rows.
    picture, second_row = job.color, job.lens.width // BLOCK_WIDTH
    for band in range((tile.height + 1) >> 1):
        row, y = band * BLOCK_HEIGHT * STRIDE, floats(block_y()) + (tile.y + band * BLOCK_HEIGHT + 0.5)
        x = floats(block_x()) + (tile.x + tile.lefts[band] + 0.5 - BLOCK_WIDTH)
        picture_start = (tile.y + band * BLOCK_HEIGHT) * job.lens.width + tile.x - row
        for at in range(row + tile.lefts[band], row + tile.rights[band], BLOCK_WIDTH):
            x += BLOCK_WIDTH
            if layer and layer > tile.layer_counts[at]:
                continue
            prefetch(picture, picture_start + at + (at & BLOCK_WIDTH) * second_row)
            # In most blocks, no pixel is split between primitives.
            nearness, ids = _keys(tile, plane + at, 0)
            splits = ints(0)
            for sample in range(1, samples):
                own_nearness, own_ids = _keys(tile, plane + at, sample)
                nearness, splits = nearness + own_nearness, splits | (own_ids ^ ids)
            is_whole = not is_veiled and not (samples > 1 and any_lane(splits != 0))
            if not is_whole:
                waiting = _waiting(tile, plane, at, samples)
                ids = _offered(tile, plane + at, waiting, samples)
            # The pixels that offer a primitive of one draw make a packet.
            leader, last = greatest(ids) + 0, least(ids) + 0
            while leader >= 0:
                if not first_id <= leader < end_id:
                    index = job.items[(leader >> CLUSTER_BITS) * ITEM + DRAW]
                    draw = job.draws[index]
                    first_id, end_id, surface = draw.first_id, draw.end_id, job.surfaces[draw.surface]
                    wanted = (job.normal_program_of if tile.writes_normals else job.program_of)[draw.surface]
                    if wanted != program:
                        _run_program(job, tile, program, count)
                        program, count = wanted, 0
                packet, is_member = tile.packets[count], ids >= first_id
                packet.draw, packet.surface, packet.at, packet.x, packet.y = index, surface, at, x, y
                packet.is_full = is_full = is_whole and last >= first_id
                if is_full:
                    store(packet.ids, 0, ids)
                    packet.samples, packet.weight, packet.nearness = ints(-1), floats(1.0), nearness * (1 / samples)
                    leader = -1
                else:
                    store(packet.ids, 0, select(is_member, ids, leader))
                    if is_whole:
                        packet.samples, packet.weight = select(is_member, -1, 0), select(is_member, 1.0, 0.0)
                        packet.nearness, ids, last = nearness * (1 / samples), select(is_member, -1, ids), -1
                    else:
                        _take_samples(job, tile, packet, plane, select(is_member, ids, -2), waiting, samples)
                        waiting ^= packet.samples
                        ids = _offered(tile, plane + at, waiting, samples)
                    leader = greatest(ids) + 0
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


@kernel
def accumulate(job: Job, tile: Tile) -> None:
    """The last stage of every program that makes colour."""
    light, is_layer = tile.light, tile.layer
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        at, color, weight = packet.at, packet.color, packet.weight
        if is_layer:
            weight *= clamp(packet.alpha, 0.0, 1.0)
        # `minimum` also rids the idle lanes of NaN.
        for channel, amount in enumerate(
            (minimum(color.x, 1.0), minimum(color.y, 1.0), minimum(color.z, 1.0), floats(1.0))
        ):
            plane = channel * PLANE + at
            store_block(light, plane, STRIDE, load_block(light, plane, STRIDE) + amount * weight)


@kernel
def cut_out(job: Job, tile: Tile) -> None:
    """Makes alpha all or nothing."""
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        cutoff = packet.surface.cutoff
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
        is_solid = ((packet.samples & 1) != 0) & (packet.alpha >= job.glass_cutoff)
        key = select(is_solid, paired(bits_of(packet.nearness), load(packet.ids, 0)), empty_key(0.0))
        store_block(tile.keys, FRONT + at, STRIDE, maximum(load_block(tile.keys, FRONT + at, STRIDE), key))
