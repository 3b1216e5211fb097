"""The ground and the grid: a plane under the scene, behind all that is drawn. A homography leads to it from a pixel."""

import math
from typing import Any

import numpy as np

from raster.arrays import Array, Vector
from raster.camera.framing import upright_axes
from raster.jit.kernel import Kernel, device, kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import gather_pairs, load, load_triple, store
from raster.jit.simd import (
    any_lane,
    clamp,
    floats,
    lane_numbers,
    maximum,
    minimum,
    mix,
    nearest_whole,
    select,
    sqrt,
    triple,
    whole_number,
)
from raster.jit.types import LANES
from raster.options import Options
from raster.pipeline.effects.shadow_map import ShadowMap
from raster.pipeline.effects.shadows import cell_of
from raster.pipeline.layout import PLANE, STRIDE, Floor, Job, Tile
from raster.pipeline.lens import View
from raster.scene.flat import Flat
from raster.scene.measure import support
from raster.srgb import to_linear

_REACH = 2.4
"""Where the floor has faded away, in radii of the scene. That is 1 in the floor's own coordinates."""
_SHADOW_OPACITY, _SHADOW_ALPHA = 0.66, 0.4
"""In linear light; and what looks the same on a transparent background, which viewers blend in sRGB."""
_POOL_LIGHT = 0.045 * np.array([0.92, 1, 1.14])
"""Added to a dark background under the scene, so that a shadow has something to show on."""
_AXIS_COLORS = to_linear([[0.9, 0.3, 0.3], [0.35, 0.8, 0.35], [0.35, 0.55, 1.0]])


def set_floor(
    job: Job, flat: Flat, view: View, up: Vector, options: Options, shadow: ShadowMap | None
) -> list[Kernel[..., Any]]:
    """Returns the stages that draw it. There is no ground from below, and nothing from the side."""
    axes, origin, radius = _place(flat, up)
    reach = _REACH * radius
    to_world = np.vstack([np.column_stack([axes[0] * reach, axes[2] * reach, origin @ axes]), [0, 0, 1]])
    to_image = (view.lens.to_clip @ view.to_camera @ to_world)[[0, 1, 3]]
    winding = np.linalg.det(to_image)
    if not 1e-12 < abs(winding) < 1e30:
        return []
    from_image, step = np.linalg.inv(to_image), 10.0 ** math.floor(math.log10(radius / 1.5))
    behind = to_linear(options.background[-1]) if options.background else np.ones(3)
    is_dark = behind.mean() < 0.18
    job.floor = floor = Floor(
        from_image=from_image.ravel(),
        shadow_opacity=_SHADOW_OPACITY if options.background else _SHADOW_ALPHA,
        pool=(*(behind + _POOL_LIGHT), is_dark),
        grid_origin=origin[::2] % (10 * step) / reach,
        axis_origin=np.clip(origin[::2] / reach, -1e9, 1e9),
        axis_colors=_AXIS_COLORS[abs(axes[::2]).argmax(axis=1)].ravel(),
        grid_step=step / reach,
        grid_shade=0.4 if is_dark else 0.1,
    )
    stages: list[Kernel[..., Any]] = [draw_grid] * options.grid
    if options.ground and shadow and winding > 0:
        floor.silhouette, floor.side = shadow.silhouette.ravel(), len(shadow.silhouette)
        scale = np.array([[floor.side / len(shadow.depths)]] * 2 + [[1]])
        floor.to_silhouette = (scale * shadow.from_world[[0, 1, 3]] @ to_world @ from_image).ravel()
        stages.append(draw_ground)
    return stages


def _place(flat: Flat, up: Vector) -> tuple[Array, Array, float]:
    """The floor's right, up and front; the point under the scene's centre, along them; and the scene's radius."""
    key = ("floor", *up)
    if key not in flat.derived:
        axes = upright_axes(up)
        reach = support(flat, np.vstack([axes, -axes]))
        origin = (reach[:3] - reach[3:]) / 2
        origin[1] = -reach[4]
        flat.derived[key] = axes, origin, math.hypot(*(reach[:3] + reach[3:])) / 2 or 1.0
    place: tuple[Array, Array, float] = flat.derived[key]
    return place


@inline
def _through(homography: Any, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Two coordinates, and one over what they were divided by, which is negative beyond the horizon."""
    u, v, w = (x * homography[at] + (y * homography[at + 1] + homography[at + 2]) for at in (0, 3, 6))
    scale = 1.0 / w
    return u * scale, v * scale, scale


@inline
def _presence(u: Floats, v: Floats, scale: Floats) -> Floats:
    return select(scale > 0.0, maximum(1.0 - u * u - v * v, 0.0), 0.0)  # type: ignore[no-any-return]


@device
def _lay_under(tile: Tile, x: int, y: int, light: Triple, alpha: Floats) -> None:
    """`light` is already multiplied by `alpha`."""
    at, planes, band = y * STRIDE + x, tile.light, y >> 1
    room = 1.0 - load(planes, at + 3 * PLANE)
    for channel, amount in enumerate((light.x, light.y, light.z, alpha)):
        store(planes, at + channel * PLANE, load(planes, at + channel * PLANE) + amount * room)
    tile.lefts[band], tile.rights[band] = min(tile.lefts[band], x), max(tile.rights[band], min(x + LANES, tile.width))


@device
def _is_open(tile: Tile, x: int, y: int) -> bool:
    return any_lane(load(tile.light, y * STRIDE + x + 3 * PLANE) < 1.0)


@kernel
def draw_ground(job: Job, tile: Tile) -> None:
    floor = job.floor
    side, pool_light, has_pool = floor.side, load_triple(floor.pool), floor.pool[3] > 0
    for y in range(tile.height):
        xs, ys = floats(lane_numbers() + tile.x) + (0.5 - LANES), floats(tile.y + y + 0.5)
        for x in range(0, tile.width, LANES):
            xs += LANES
            if not _is_open(tile, x, y):
                continue
            s, t, ahead = _through(floor.to_silhouette, xs, ys)
            is_mapped = (minimum(s, t) > 0.5) & (maximum(s, t) < side - 1) & (ahead > 0.0)
            has_shade = any_lane(is_mapped)
            if not (has_shade or has_pool):
                continue
            shade = floats(0.0)
            if has_shade:
                (column, across), (row, down) = cell_of(s - 0.5, side - 2), cell_of(t - 0.5, side - 2)
                at = whole_number(row * side + column)
                upper, lower = gather_pairs(floor.silhouette, at, 0), gather_pairs(floor.silhouette, at, side)
                shade = mix(mix(upper[0], upper[1], across), mix(lower[0], lower[1], across), down)
                shade = select(is_mapped, shade, 0.0)
                if not (has_pool or any_lane(shade > 0.0)):
                    continue
            presence = _presence(*_through(floor.from_image, xs, ys))
            shade *= presence * presence * floor.shadow_opacity
            pool = presence * presence * (presence * presence) * floor.pool[3] * (1.0 - shade)
            _lay_under(tile, x, y, pool_light * pool, pool + shade)


@inline
def _line(distance: Floats, per_pixel: Floats) -> Floats:
    return clamp(1.0 - abs(distance) / per_pixel, 0.0, 1.0)


@inline
def _lines(coordinate: Floats, per_pixel: Floats, step: Floats) -> Floats:
    """They fade out before they crowd."""
    distance = coordinate - step * nearest_whole(coordinate / step)
    return _line(distance, per_pixel) * clamp(step / per_pixel * 0.125 - 0.3, 0.0, 1.0)


@inline
def _per_pixel(homography: Any, row: Any, value: Floats, scale: Floats) -> Floats:
    across, down = (homography[3 * row + axis] - value * homography[6 + axis] for axis in (0, 1))
    return sqrt(across * across + down * down) * scale


@kernel
def draw_grid(job: Job, tile: Tile) -> None:
    floor = job.floor
    step, shade = floats(floor.grid_step), floor.grid_shade
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            u, v, scale = _through(
                floor.from_image, floats(lane_numbers() + (tile.x + x)) + 0.5, floats(tile.y + y + 0.5)
            )
            presence = _presence(u, v, scale)
            if not (any_lane(presence > 0.0) and _is_open(tile, x, y)):
                continue
            per_u, per_v = _per_pixel(floor.from_image, 0, u, scale), _per_pixel(floor.from_image, 1, v, scale)
            axes = _line(v + floor.axis_origin[1], per_v * 1.2), _line(u + floor.axis_origin[0], per_u * 1.2)
            u, v = u + floor.grid_origin[0], v + floor.grid_origin[1]
            fine = maximum(_lines(u, per_u, step), _lines(v, per_v, step)) * 0.14
            alpha = maximum(fine, maximum(_lines(u, per_u, step * 10.0), _lines(v, per_v, step * 10.0)) * 0.34)
            light = triple(shade, shade, shade) * alpha
            for axis, cover in enumerate(axes):
                light, alpha = mix(light, load_triple(floor.axis_colors, 3 * axis), cover), mix(alpha, 1.0, cover)
            presence *= presence
            _lay_under(tile, x, y, light * presence, alpha * presence)
