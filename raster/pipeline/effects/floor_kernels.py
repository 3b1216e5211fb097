"""Drawing the ground and the grid, behind all else. A homography leads from a pixel to the floor."""

from typing import Annotated, Any

from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, inline
from raster.jit.memory import gather_pairs, load_triple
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
from raster.jit.struct import Struct
from raster.jit.types import F32, LANES
from raster.pipeline.effects.shadows import cell_of
from raster.pipeline.tiles.light import is_open, lay_under
from raster.pipeline.tiles.record import Tile


class Floor(Struct):
    from_image: Annotated[F32, (9,)]
    to_silhouette: Annotated[F32, (9,)]
    silhouette: F32
    side: int
    shadow_opacity: float
    pool: Annotated[F32, (4,)]
    """The colour and opacity of the lit ground."""
    grid_origin: Annotated[F32, (2,)]
    axis_origin: Annotated[F32, (2,)]
    axis_colors: Annotated[F32, (6,)]
    grid_step: float
    grid_shade: float


@inline
def _through(homography: Any, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Two coordinates, and one over what they were divided by, which is negative beyond the horizon."""
    u, v, w = (x * homography[at] + (y * homography[at + 1] + homography[at + 2]) for at in (0, 3, 6))
    scale = 1.0 / w
    return u * scale, v * scale, scale


@inline
def _presence(u: Floats, v: Floats, scale: Floats) -> Floats:
    return select(scale > 0.0, maximum(1.0 - u * u - v * v, 0.0), 0.0)  # type: ignore[no-any-return]


@kernel
def draw_ground(floor: Floor, tile: Tile) -> None:
    side, pool_light, has_pool = floor.side, load_triple(floor.pool), floor.pool[3] > 0
    for y in range(tile.height):
        xs, ys = floats(lane_numbers() + tile.x) + (0.5 - LANES), floats(tile.y + y + 0.5)
        for x in range(0, tile.width, LANES):
            xs += LANES
            if not is_open(tile, x, y):
                continue
            # Find the floor's point in the scene's blurred silhouette, which is its shadow.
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
            # Fade the shadow and the pool of light toward the floor's rim, and lay them under the scene.
            presence = _presence(*_through(floor.from_image, xs, ys))
            shade *= presence * presence * floor.shadow_opacity
            pool = presence * presence * (presence * presence) * floor.pool[3] * (1.0 - shade)
            lay_under(tile, x, y, pool_light * pool, pool + shade)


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
def draw_grid(floor: Floor, tile: Tile) -> None:
    step, shade = floats(floor.grid_step), floor.grid_shade
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            u, v, scale = _through(
                floor.from_image, floats(lane_numbers() + (tile.x + x)) + 0.5, floats(tile.y + y + 0.5)
            )
            presence = _presence(u, v, scale)
            if not (any_lane(presence > 0.0) and is_open(tile, x, y)):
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
            lay_under(tile, x, y, light * presence, alpha * presence)
