"""The scene's depth as the main light sees it. It is kept until the scene or the light moves."""

import math
import weakref
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from raster.arrays import Array, Matrix, unit
from raster.caching import cached, memoized
from raster.camera.camera import Camera
from raster.jit.threads import run_parallel
from raster.options import Options, Size
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.run import Selection
from raster.pipeline.effects.shadows import Shadow, find_nearest
from raster.pipeline.resolve.clear import clearing
from raster.pipeline.setup import Setup
from raster.pipeline.shade.blend import Solidity
from raster.pipeline.view import View, view_of
from raster.scene.flat import Flat
from raster.scene.light import Light
from raster.scene.measure import enclosure

_SILHOUETTE_STEP = 4
"""Texels of the map in one of the blurred silhouette that falls on the ground."""
_MARGIN = 1.08
"""Leaves the map's rim empty, with room for the blur."""
_BLUR = 2.2
_WIDEST_FOV = 150.0
_CASTS_SHADOW = Solidity(least_alpha=0.5)
"""What is mostly clear casts none."""
_spare_memory: deque[Array] = deque(maxlen=2)


@dataclass(frozen=True, eq=False)
class ShadowMap:
    depths: Array
    """Square. The memory behind it holds four more rows."""
    camera: Camera
    threads: int

    @cached
    def from_world(self) -> Matrix:
        return self.camera.projection((len(self.depths),) * 2) @ self.camera.view_matrix

    @cached
    def silhouette(self) -> Array:
        """The ground is under everything, so what shades it is simply the scene's outline."""
        from PIL import Image, ImageFilter

        outline = Image.fromarray(np.isfinite(self.depths).view(np.uint8) * np.uint8(255)).reduce(_SILHOUETTE_STEP)
        blurred = outline.filter(ImageFilter.GaussianBlur(_BLUR * len(self.depths) / 1024))
        cover: Array = np.asarray(blurred) * np.float32(1 / 255)
        return cover

    @cached
    def nearest(self) -> Array:
        padded: Any = self.depths.base
        side, nearest, bands = len(self.depths), _recycled(len(padded)), self.threads
        run_parallel(lambda n: find_nearest(padded, side, nearest, n * side // bands, (n + 1) * side // bands), bands)
        return nearest

    def record(self, view: View) -> Shadow:
        return Shadow(
            depths=self.depths.ravel(),
            nearest=self.nearest,
            side=len(self.depths),
            to_map=(self.from_world @ np.linalg.inv(view.to_camera)).ravel(),
            texel=self.camera.extent / len(self.depths) / view.unit,
            unit=view.unit,
            toward=view.camera.axes @ self.camera.axes[2] * self.camera.is_orthographic,
        )


def shadow_side(size: Size) -> int:
    """One that suits the picture, in few enough steps that resizing a window rarely redraws the map."""
    return 512 if max(size) <= 320 else 1024 if max(size) <= 1400 else 2048


def shadow_map(setup: Setup, light: Light) -> ShadowMap:
    place = np.array([*light.direction, 0] if light.direction else [*(light.position or ()), 1], float)
    if light.on_camera:
        place = np.linalg.solve(setup.camera.view_matrix, place)
    if light.direction:
        # Rounded, so that the same direction is known again however it was worked out.
        place[:3] = unit(place[:3]).round(9) + 0.0
    side = shadow_side(setup.options.size)
    return _kept_map(setup.flat, tuple(_steady_box(setup).flat), tuple(place.tolist()), side, setup.options.threads)


def _steady_box(setup: Setup) -> Array:
    """Round the pose, and growing from the rest pose's only in steps, so that the edges of shadows do not crawl."""
    box = enclosure(setup.flat)
    if setup.rest is None or setup.rest is setup.flat:
        return box
    rest = enclosure(setup.rest)
    step = float(np.ptp(rest, axis=0).max()) / 8 or 1.0
    steps = np.ceil(np.array([rest[0] - box[0], box[1] - rest[1]]) / step - 0.25) + 0.25
    steady: Array = rest + np.where(steps > -4, np.maximum(steps, 0.25), steps) * [[-step], [step]]
    return steady


@memoized(keep=2)
def _kept_map(flat: Flat, box: tuple[float, ...], place: tuple[float, ...], side: int, threads: int) -> ShadowMap:
    return draw_shadow_map(flat, light_camera(np.reshape(box, (2, 3)), np.array(place)), side, threads)


def light_camera(box: Array, place: Array) -> Camera:
    centre, half = box.mean(axis=0), (box[1] - box[0]) / 2
    radius = math.hypot(*half) or 1.0
    if not place[3]:
        camera = Camera.orthographic(centre + 2 * radius * unit(place[:3]), centre)
        span = 2 * _MARGIN * float((abs(camera.axes[:2]) @ half).max()) or 1.0
        return Camera.orthographic(camera.eye, centre, height=span)
    distance = math.dist(place[:3], centre)
    fov = min(2 * _MARGIN * math.degrees(math.asin(min(radius / (distance or radius), 1))), _WIDEST_FOV)
    return Camera.perspective(place[:3], centre if distance else centre - (0, radius, 0), fov=fov)


def draw_shadow_map(flat: Flat, camera: Camera, side: int, threads: int) -> ShadowMap:
    padded = _recycled((side + 4) * side)
    depths = padded[: side * side].reshape(side, side)
    with clearing({"depth": padded}, Options(threads=threads)):
        view = view_of(flat, camera, (side, side))
        canvas = Canvas(flat, view, Selection("closed", without_glass=True), threads=threads)
        canvas.uniforms["solidity"] = _CASTS_SHADOW
        steps = [*canvas.scan_all(), *canvas.front(), *canvas.write({"depth": depths})]
    with canvas:
        canvas.run(1, steps)
    return ShadowMap(depths, camera, canvas.threads)


def _recycled(length: int) -> Array:
    """Float32. A moving scene needs a map each frame, and fresh pages are slow, so those of an old one are used."""
    try:
        memory = _spare_memory.pop()
    except IndexError:
        memory = np.empty(0, np.float32)
    memory = memory if len(memory) == length else np.empty(length, np.float32)
    # Through a buffer, so that every view keeps this array alive, and not just the memory.
    array = np.frombuffer(memory.data, np.float32)
    weakref.finalize(array, _spare_memory.append, memory)
    return array
