"""The ground and the grid: a plane under the scene, met by each pixel's ray. It lies behind all that is drawn."""

import math

import numpy as np

from raster.arrays import Vector
from raster.camera.framing import upright_axes
from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Mask, Triple, inline
from raster.jit.memory import gather_rows, load, load_triple, store
from raster.jit.simd import any_lane, clamp, floats, floor, lane_numbers, maximum, mix, select, sqrt, triple
from raster.jit.types import LANES
from raster.options import Background
from raster.pipeline.effects.shadow_map import SILHOUETTE_STEP
from raster.pipeline.effects.shadows import cell_of, in_map
from raster.pipeline.layout import PLANE, STRIDE, Floor, Job, Tile
from raster.pipeline.lens import View
from raster.pipeline.vectors import position_at, row_times, smooth_step, transformed
from raster.scene.flat import Flat
from raster.scene.measure import support
from raster.srgb import to_linear

_REACH = 2.4
"""Where the floor has faded away, in radii of the scene."""
_SHADOW_OPACITY = 0.62
_POOL_LIGHT = 0.055
"""Added to a dark background under the scene, so that a shadow has something to show on."""
_AXIS_COLORS = to_linear([[0.9, 0.3, 0.3], [0.35, 0.8, 0.35], [0.35, 0.55, 1.0]])


def set_floor(job: Job, flat: Flat, view: View, up: Vector, background: Background) -> None:
    key = ("floor", *up)
    if key not in flat.derived:
        axes = upright_axes(up)
        reach = support(flat, np.vstack([axes, -axes]))
        origin = (reach[:3] - reach[3:]) / 2
        origin[1] = -reach[4]
        flat.derived[key] = axes, origin, math.hypot(*(reach[:3] + reach[3:])) / 2 or 1.0
    axes, origin, radius = flat.derived[key]
    eye = (axes @ view.camera.eye - origin) / view.unit
    step = 10.0 ** math.floor(math.log10(radius / 1.5))
    behind = to_linear(background[-1]) if background else np.zeros(3)
    is_dark = behind.mean() < 0.18
    job.floor = Floor(
        to_floor=np.column_stack([axes @ view.camera.axes.T, eye]).ravel(),
        radius=_REACH * radius / view.unit,
        pool=(*(behind + _POOL_LIGHT * np.array([0.92, 1, 1.14])), bool(background) and is_dark),
        grid_origin=origin[::2] % (10 * step) / view.unit,
        axis_origin=np.clip(origin[::2] / view.unit, -1e9, 1e9),
        axis_colors=_AXIS_COLORS[abs(axes[::2]).argmax(axis=1)].ravel(),
        grid_step=step / view.unit,
        grid_shade=0.5 if background and is_dark else 0.12,
    )


@device
def _meet(job: Job, x: Floats, y: Floats) -> tuple[Triple, Triple, Mask]:
    """Where pixels' rays meet the floor: in camera space, in the floor's, and whether they do."""
    to_floor = job.floor.to_floor
    start = position_at(job.lens, x, y, floats(0.0))
    ray = position_at(job.lens, x, y, floats(1.0)) - start
    height = row_times(to_floor, 1, start)
    depth = height / (to_floor[7] - row_times(to_floor, 1, ray))
    position = start + ray * depth
    return position, transformed(to_floor, position), (depth > 0.0) & (depth < 1e6)


@device
def _presence(job: Job, place: Triple, meets: Mask) -> Floats:
    return select(meets, smooth_step(1.0 - sqrt(place.x * place.x + place.z * place.z) / job.floor.radius), 0.0)  # type: ignore[no-any-return]


@device
def _lay_under(tile: Tile, x: int, y: int, light: Triple, alpha: Floats) -> None:
    """`light` is already multiplied by `alpha`."""
    at, planes = y * STRIDE + x, tile.light
    room = 1.0 - load(planes, at + 3 * PLANE)
    for channel, amount in enumerate((light.x, light.y, light.z, alpha)):
        store(planes, at + channel * PLANE, load(planes, at + channel * PLANE) + amount * room)
    tile.lefts[y >> 1], tile.rights[y >> 1] = (
        min(tile.lefts[y >> 1], x),
        max(tile.rights[y >> 1], min(x + LANES, tile.width)),
    )


@device
def _is_open(tile: Tile, x: int, y: int) -> bool:
    return any_lane(load(tile.light, y * STRIDE + x + 3 * PLANE) < 1.0)


@device
def _shade_at(job: Job, position: Triple) -> Floats:
    """Bilinear, from the blurred silhouette."""
    shadow, side = job.shadow, job.shadow.side // SILHOUETTE_STEP
    x, y, depth = in_map(shadow, position)
    x, y = x * (1 / SILHOUETTE_STEP) - 0.5, y * (1 / SILHOUETTE_STEP) - 0.5
    is_mapped = (x > 0.0) & (x < side - 4) & (y > 0.0) & (y < side - 2) & (depth > 0.0)
    if not any_lane(is_mapped):
        return floats(0.0)
    column, across = cell_of(x, side - 4)
    row, down = cell_of(y, side - 2)
    upper, lower = (
        gather_rows(shadow.silhouette, row * side + column, 1),
        gather_rows(shadow.silhouette, row * side + column, 1, side),
    )
    return select(is_mapped, mix(mix(upper[0], upper[1], across), mix(lower[0], lower[1], across), down), 0.0)  # type: ignore[no-any-return]


@kernel
def draw_ground(job: Job, tile: Tile) -> None:
    """From below there is none."""
    if (job.floor.to_floor[7] <= 0 and job.lens.is_perspective) or (
        job.floor.to_floor[6] <= 0 and not job.lens.is_perspective
    ):
        return
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            if _is_open(tile, x, y):
                position, place, meets = _meet(
                    job, floats(lane_numbers() + (tile.x + x)) + 0.5, floats(tile.y + y + 0.5)
                )
                presence = _presence(job, place, meets)
                if any_lane(presence > 0.0):
                    shade = _shade_at(job, position) * clamp(presence * 4.0, 0.0, 1.0) * _SHADOW_OPACITY
                    pool = presence * job.floor.pool[3] * (1.0 - shade)
                    _lay_under(tile, x, y, load_triple(job.floor.pool) * pool, pool + shade)


@inline
def _line(distance: Floats, per_pixel: Floats) -> Floats:
    return clamp(1.0 - abs(distance) / per_pixel, 0.0, 1.0)


@inline
def _lines(coordinate: Floats, per_pixel: Floats, step: Floats) -> Floats:
    """They fade out before they crowd."""
    distance = coordinate - step * floor(coordinate / step + 0.5)
    return _line(distance, per_pixel) * clamp(step / per_pixel * 0.125 - 0.3, 0.0, 1.0)


@kernel
def draw_grid(job: Job, tile: Tile) -> None:
    grid = job.floor
    step = floats(grid.grid_step)
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            if not _is_open(tile, x, y):
                continue
            xs, ys = floats(lane_numbers() + (tile.x + x)) + 0.5, floats(tile.y + y + 0.5)
            _, place, meets = _meet(job, xs, ys)
            presence = clamp(_presence(job, place, meets) * 1.5, 0.0, 1.0)
            if not any_lane(presence > 0.0):
                continue
            across, down = _meet(job, xs + 1.0, ys)[1] - place, _meet(job, xs, ys + 1.0)[1] - place
            per_u, per_v = sqrt(across.x * across.x + down.x * down.x), sqrt(across.z * across.z + down.z * down.z)
            u, v = place.x + grid.grid_origin[0], place.z + grid.grid_origin[1]
            fine = maximum(_lines(u, per_u, step), _lines(v, per_v, step)) * 0.14
            alpha = maximum(fine, maximum(_lines(u, per_u, step * 10.0), _lines(v, per_v, step * 10.0)) * 0.34)
            light = triple(grid.grid_shade, grid.grid_shade, grid.grid_shade) * alpha
            for axis, cover in enumerate(
                (_line(place.z + grid.axis_origin[1], per_v * 1.2), _line(place.x + grid.axis_origin[0], per_u * 1.2))
            ):
                light, alpha = mix(light, load_triple(grid.axis_colors, 3 * axis), cover), mix(alpha, 1.0, cover)
            _lay_under(tile, x, y, light * presence, alpha * presence)
