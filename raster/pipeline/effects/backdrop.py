"""What glass shows: the scene is first drawn without it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from raster.arrays import Array
from raster.jit.struct import Struct
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.run import Selection
from raster.pipeline.effects.backdrop_lookup import Backdrop, LightImage, keep_light
from raster.pipeline.prepare.mipmaps import Pyramid
from raster.pipeline.resolve.background import background_rows
from raster.pipeline.resolve.tone import CURVES, FRESNEL
from raster.pipeline.setup import Setup
from raster.pipeline.shade.blend import BRIGHTEST
from raster.pipeline.shade.look import Look
from raster.pipeline.tiles.step import Step

if TYPE_CHECKING:
    from raster.pipeline.refine.passes import Pass

_BRIGHTEST_SPECK = 8.0
"""Once exposed. A brighter one would flicker through rough glass."""


def draw_backdrop(
    front: Canvas, setup: Setup, look: Look, uniforms: dict[str, Struct], samples: int, refining: "Pass | None"
) -> Backdrop:
    options, surfaces = setup.options, front.surfaces
    pyramid = Pyramid(options.size, [4], ("clamp", "clamp"))
    (words,) = pyramid.new_words(0)
    tone: Any = uniforms["tone"]
    image = LightImage(words=pyramid.level(words, 0, 0), brightest=min(_BRIGHTEST_SPECK / tone.gain, BRIGHTEST))
    with Canvas(
        setup.flat, front.view, Selection(options.cull, without_glass=True), options.point_size, options.threads
    ) as canvas:
        canvas.uniforms |= uniforms
        shade = canvas.shade(look._replace(tones=None, marks_untoned=False))
        film = [refining.develop("backdrop", 0)] if refining else []
        own = canvas.own_steps(look.shading)
        if options.background_image:
            from raster.pipeline.resolve.photograph import photograph_step

            own.append(photograph_step(options.background_image, options.size))
        canvas.run(samples, [*canvas.scan_all(shade), shade, *film, *own, Step(keep_light, image)])
    front.depends_on(canvas)
    glasses = (
        materials for traits, materials in zip(surfaces.traits, surfaces.materials, strict=True) if traits.is_glass
    )
    is_smooth = all(material.roughness == 0 for materials in glasses for material in materials)
    levels = range(1 if is_smooth else len(pyramid.sizes))
    pyramid.fill(words, 0, levels, 1)
    pyramid.publish([words], 0)
    background = background_rows(options.background, options.size[1])[0].reshape(-1, 4)
    return Backdrop(
        mipmap=pyramid.mipmap,
        bundle=pyramid.bundles[0],
        last_level=levels[-1],
        background=_before_tone(background, tone).ravel(),
    )


def _before_tone(colors: Array, tone: Any) -> Array:
    """The background is not tone-mapped, but glass is. This light comes through it looking much the same."""
    if tone.curve == CURVES.index("neutral"):
        least = np.minimum(colors[:, :3].min(axis=1, keepdims=True), FRESNEL)
        colors = colors + np.sqrt(4 * FRESNEL * least) - least
    exposed: Array = (colors / tone.gain).astype(np.float32)
    return exposed
