"""Drawing a probe: a shadow map from its direction, and a bundle of rays toward it (Hachisuka, 2005).

What those rays meet is lit with the help of the probes drawn just before, so light bounces on from probe to probe.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.jit.struct import Table
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.run import Selection
from raster.pipeline.effects.shadow_map import ShadowMap, draw_shadow_map, light_camera, shadow_side
from raster.pipeline.light.lighting import lighting_for
from raster.pipeline.refine.record import MOST_LAYERS, Layers, Probe, Probes
from raster.pipeline.setup import Setup
from raster.pipeline.view import View, view_of
from raster.scene.measure import enclosure

_LAYERS_SIDE = 160
"""Bounced light is smooth, and shading every layer is slow."""


@dataclass(frozen=True, eq=False)
class DrawnProbe:
    shadow: ShadowMap
    layers: Layers
    camera: Camera
    """Of the layers."""
    radiance: Array
    solid_angle: float

    def record(self, view: View, count: int) -> Probe:
        from_world = self.camera.projection((_LAYERS_SIDE, _LAYERS_SIDE)) @ self.camera.view_matrix
        return Probe(
            shadow=self.shadow.record(view),
            layers=self.layers,
            to_layers=(from_world @ np.linalg.inv(view.to_camera))[:3].ravel(),
            texel=self.camera.extent / _LAYERS_SIDE / view.unit,
            radiance=self.radiance,
            weight=self.solid_angle / count,
        )


def probes_record(probes: Sequence[DrawnProbe], view: View) -> Probes:
    return Probes(table=Table.of(Probe, [probe.record(view, len(probes)) for probe in probes]))


def draw_probe(
    setup: Setup, box: Array, direction: Array, radiance: Array, solid_angle: float, earlier: Sequence[DrawnProbe]
) -> DrawnProbe:
    """`box` holds the surfaces that it must serve."""
    flat, options = setup.flat, setup.options
    from_light, toward_light = (
        _beyond_scene(setup, light_camera(box, np.append(way, 0))) for way in (direction, -direction)
    )
    shadow = draw_shadow_map(flat, from_light, min(shadow_side(options.size), 1024), options.threads)
    rays = _LAYERS_SIDE**2
    layers = Layers(
        side=_LAYERS_SIDE,
        counts=np.zeros(rays, np.int32),
        depths=np.empty(rays * MOST_LAYERS, np.float32),
        colors=np.empty(4 * rays * MOST_LAYERS, np.float32),
    )
    view = view_of(flat, toward_light, (_LAYERS_SIDE, _LAYERS_SIDE))
    with Canvas(flat, view, Selection("auto", without_glass=True, layers_all=True), threads=options.threads) as canvas:
        lit = lighting_for(setup, view, canvas.surfaces, len(earlier))
        canvas.uniforms |= {**lit.uniforms, "layers": layers, "probes": probes_record(earlier, view)}
        canvas.run(1, canvas.scan_all(canvas.shade(lit.look._replace(output="layers", edges=False))))
    return DrawnProbe(shadow, layers, toward_light, radiance, solid_angle)


def _beyond_scene(setup: Setup, camera: Camera) -> Camera:
    """Moved back until the whole scene is before it."""
    box = enclosure(setup.flat)
    distance = math.dist(camera.target, box.mean(axis=0)) + math.dist(*box) or 1.0
    return camera.moved(camera.target + camera.axes[2] * distance, camera.target)
