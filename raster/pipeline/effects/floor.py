"""The ground and the grid: a plane under the scene."""

import math

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.camera.framing import upright_axes
from raster.pipeline.effects.floor_kernels import Floor, draw_grid, draw_ground
from raster.pipeline.effects.shadow_map import ShadowMap
from raster.pipeline.setup import Setup
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View
from raster.scene.flat import Flat
from raster.scene.subject import subject_support
from raster.srgb import to_linear

_REACH = 2.4
"""Where the floor has faded away, in radii of the scene. That is 1 in the floor's own coordinates."""
_SINKING = 0.04
"""How far a pose may go below the floor before the floor gives way, likewise."""
_SHADOW_OPACITY, _SHADOW_ALPHA = 0.66, 0.4
"""In linear light; and what looks the same on a transparent background, which viewers blend in sRGB."""
_POOL_LIGHT = 0.045 * np.array([0.92, 1, 1.14])
"""Added to a dark background under the scene, so that a shadow has something to show on."""
_AXIS_COLORS = to_linear([[0.9, 0.3, 0.3], [0.35, 0.8, 0.35], [0.35, 0.55, 1.0]])


def floor_steps(setup: Setup, view: View, shadow: ShadowMap | None) -> list[Step]:
    """There is no ground from below, and nothing from the side."""
    options, (axes, origin, radius) = setup.options, _place(setup.rest or setup.flat, *setup.up)
    if (lowest := _place(setup.flat, *setup.up)[1][1]) < origin[1] - _SINKING * radius:
        origin = np.array([origin[0], lowest + _SINKING * radius, origin[2]])
    reach = _REACH * radius
    to_world = np.vstack([np.column_stack([axes[0] * reach, axes[2] * reach, origin @ axes]), [0, 0, 1]])
    to_image = (view.lens.to_clip @ view.to_camera @ to_world)[[0, 1, 3]]
    winding = np.linalg.det(to_image)
    if not 1e-12 < abs(winding) < 1e30:
        return []
    from_image, step = np.linalg.inv(to_image), 10.0 ** math.floor(math.log10(radius / 1.5))
    behind = to_linear(options.background[-1]) if options.background else np.ones(3)
    is_dark = behind.mean() < 0.18
    floor = Floor(
        from_image=from_image.ravel(),
        shadow_opacity=_SHADOW_OPACITY if options.background else _SHADOW_ALPHA,
        pool=(*(behind + _POOL_LIGHT), is_dark),
        grid_origin=origin[::2] % (10 * step) / reach,
        axis_origin=np.clip(origin[::2] / reach, -1e9, 1e9),
        axis_colors=_AXIS_COLORS[abs(axes[::2]).argmax(axis=1)].ravel(),
        grid_step=step / reach,
        grid_shade=0.4 if is_dark else 0.1,
    )
    steps = [Step(draw_grid, floor, everywhere=True)] * options.grid
    if options.ground and shadow and winding > 0:
        floor.silhouette, floor.side = shadow.silhouette.ravel(), len(shadow.silhouette)
        scale = np.array([[floor.side / len(shadow.depths)]] * 2 + [[1]])
        floor.to_silhouette = (scale * shadow.from_world[[0, 1, 3]] @ to_world @ from_image).ravel()
        steps.append(Step(draw_ground, floor, everywhere=True))
    return steps


@memoized()
def _place(flat: Flat, *up: float) -> tuple[Array, Array, float]:
    """The floor's right, up and front; the point under the scene's centre, along them; and the scene's radius."""
    axes = upright_axes(np.array(up))
    reach = subject_support(flat, np.vstack([axes, -axes]))
    origin = (reach[:3] - reach[3:]) / 2
    origin[1] = -reach[4]
    return axes, origin, math.hypot(*(reach[:3] + reach[3:])) / 2 or 1.0
