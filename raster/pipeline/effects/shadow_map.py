"""The scene's depth as the main light sees it. It is kept until the scene or the light moves."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from raster.arrays import Array, Matrix, unit
from raster.camera.camera import Camera
from raster.pipeline.canvas import binned_canvas
from raster.pipeline.effects.shadows import find_nearest
from raster.pipeline.layout import Job, Shadow
from raster.pipeline.lens import View, view_of
from raster.pipeline.outputs import write_depth
from raster.pipeline.scan.bins import clear_keys
from raster.pipeline.shade.programs import Look
from raster.scene.flat import Flat
from raster.scene.light import Light
from raster.scene.measure import enclosure

_SILHOUETTE_STEP = 4
"""Texels of the map in one of the blurred silhouette that falls on the ground."""
_MARGIN = 1.08
"""Leaves the map's rim empty, with room for the blur."""
_BLUR = 2.2
_WIDEST_FOV = 150.0


@dataclass(frozen=True, eq=False)
class ShadowMap:
    depths: Array
    """Square. The memory behind it holds four more rows."""
    from_world: Matrix
    texel: float

    @cached_property
    def silhouette(self) -> Array:
        """The ground is under everything, so what shades it is simply the scene's outline."""
        from PIL import Image, ImageFilter

        outline = Image.fromarray(np.isfinite(self.depths).view(np.uint8) * np.uint8(255)).reduce(_SILHOUETTE_STEP)
        blurred = outline.filter(ImageFilter.GaussianBlur(_BLUR * len(self.depths) / 1024))
        cover: Array = np.asarray(blurred) * np.float32(1 / 255)
        return cover

    @cached_property
    def nearest(self) -> Array:
        padded: Any = self.depths.base
        nearest = np.empty_like(padded)
        find_nearest(padded, len(self.depths), nearest)
        return nearest  # type: ignore[no-any-return]


def shadow_map(flat: Flat, view: View, light: Light, threads: int) -> ShadowMap:
    place = np.array([*light.direction, 0] if light.direction else [*(light.position or ()), 1], float)
    if light.on_camera:
        place = np.linalg.solve(view.camera.view_matrix, place)
    # A side that suits the picture, in few enough steps that resizing a window rarely redraws the map.
    side = 512 if max(view.size) <= 320 else 1024 if max(view.size) <= 1400 else 2048
    key, held = flat.derived.get(ShadowMap, (None, None))
    if key != (*place, side):
        held = _render(flat, _light_camera(enclosure(flat), place), side, threads)
        flat.derived[ShadowMap] = (*place, side), held
    return held  # type: ignore[no-any-return]


def set_shadow(job: Job, view: View, shadow: ShadowMap) -> None:
    to_map, side = shadow.from_world @ np.linalg.inv(view.to_camera), len(shadow.depths)
    job.has_shadows = True
    job.shadow = Shadow(
        depths=shadow.depths.ravel(),
        nearest=shadow.nearest,
        side=side,
        to_map=to_map.ravel(),
        texel=shadow.texel / view.unit,
    )


def _light_camera(box: Array, place: Array) -> Camera:
    centre, half = box.mean(axis=0), (box[1] - box[0]) / 2
    radius = math.hypot(*half) or 1.0
    if not place[3]:
        camera = Camera.orthographic(centre + 2 * radius * unit(place[:3]), centre)
        span = 2 * _MARGIN * float((abs(camera.axes[:2]) @ half).max()) or 1.0
        return Camera.orthographic(camera.eye, centre, height=span)
    distance = math.dist(place[:3], centre)
    fov = min(2 * _MARGIN * math.degrees(math.asin(min(radius / (distance or radius), 1))), _WIDEST_FOV)
    return Camera.perspective(place[:3], centre if distance else centre - (0, radius, 0), fov=fov)


def _render(flat: Flat, camera: Camera, side: int, threads: int) -> ShadowMap:
    depths = np.full((side + 4) * side, np.inf, np.float32)[: side * side].reshape(side, side)
    with binned_canvas(flat, view_of(flat, camera, (side, side)), "none", threads=threads) as canvas:
        # Glass that is mostly clear casts no shadow.
        canvas.job.depth, canvas.job.glass_cutoff = depths.ravel(), 0.5
        canvas.run(Look("solidity"), 1, [*canvas.scan, *canvas.front, write_depth, clear_keys])
    return ShadowMap(depths, camera.projection((side, side)) @ camera.view_matrix, camera.extent / side)
