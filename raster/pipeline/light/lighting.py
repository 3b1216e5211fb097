"""What lights a frame: which lamps, which environment, what casts the shadow, and how light is tone-mapped."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from raster.camera.camera import Camera
from raster.camera.key_light import key_over_ground
from raster.jit.struct import Struct
from raster.pipeline.canvas import Canvas
from raster.pipeline.effects.shadow_map import ShadowMap, shadow_map
from raster.pipeline.light.lamps import RIG, are_white, by_importance, lamps_of
from raster.pipeline.prepare.geometry import mark_all_diagonals
from raster.pipeline.resolve.tone import CURVES, Tone
from raster.pipeline.setup import Setup
from raster.pipeline.shade.diagrams import Paper
from raster.pipeline.shade.look import Lighting, Look
from raster.pipeline.shade.shadings import LIT_SHADINGS, is_physical, is_toned
from raster.pipeline.surfaces import Surfaces
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View, tighten_depths
from raster.scene.light import Light
from raster.scene.measure import enclosure
from raster.srgb import to_linear

if TYPE_CHECKING:
    from raster.pipeline.refine.passes import Pass


@dataclass
class Lit:
    look: Look
    uniforms: dict[str, Struct]
    ground: ShadowMap | None = None
    """The shadow that falls on it."""
    skybox: list[Step] = field(default_factory=list)
    glare: float = 0.0
    """As in `Film`."""


def lighting_for(setup: Setup, view: View, surfaces: Surfaces, probes: int | None = None) -> Lit:
    """`probes` is None in real time. The view may be a probe's."""
    options, is_lit = setup.options, setup.options.shading in LIT_SHADINGS
    # The scene's own lights, with the rig for plain materials unless something else was asked for.
    has_rig = setup.lights is None and not (options.environment and options.shading == "smooth")
    own = by_importance((*(setup.lights or ()), *_file_lights(setup)))
    lights = RIG + own if has_rig else own
    if view.camera is not setup.camera:
        own, lights = (_in_world(each, setup.camera) for each in (own, lights))
    # Probes find the environment's shadows, so only a lamp needs a map of its own then.
    has_sun = bool(own and own[0].direction) and not (has_rig and _any_plain(setup, surfaces))
    is_lamp = bool(setup.lights) or (probes is not None and has_sun)
    casts = is_lit and (options.shadows if probes is None else is_lamp)
    lighting = Lighting(
        has_white_lamps=are_white(lights),
        highlights=tuple(number for number, light in enumerate(lights) if light.highlights),
        has_own_lamps=bool(own),
        is_all_physical=options.environment is not None,
        shadow_of=None if not casts else "lamp" if is_lamp else "key" if setup.lights is None else None,
        sees_environment=options.skybox or not options.background,
        probes=probes,
    )
    lit = Lit(
        Look(options.shading, lighting, options.edges), {"lamps": lamps_of(lights, view, setup.up, options.ambient)}
    )
    if own:
        lit.uniforms["own_lamps"] = lamps_of(own, view, setup.up) if has_rig else lit.uniforms["lamps"]
    any_physical = any(is_physical(traits, lit.look) for traits in surfaces.traits)
    _choose_tone(lit, setup, surfaces, any_physical)
    # The environment, and the light that casts the shadow.
    caster = own[0] if is_lamp else lights[0] if has_rig else None
    if any_physical or options.skybox or options.environment or probes is not None:
        from raster.pipeline.light.surroundings import surroundings_of

        surroundings = surroundings_of(setup)
        lit.uniforms |= surroundings.uniforms(view)
        lit.skybox = surroundings.skybox(lit.uniforms) if options.skybox else []
        caster = caster or surroundings.key_light
    if caster and lighting.shadow_of:
        lit.uniforms["shadow"] = shadow_map(setup, caster).record(view)
    if caster and options.ground and view.camera is setup.camera:
        steep = Light(tuple(key_over_ground(setup.camera, setup.up))) if setup.lights is None else caster
        lit.ground = shadow_map(setup, steep)
    return lit


def light_canvas(canvas: Canvas, setup: Setup, lit: Lit, samples: int, refining: "Pass | None") -> Look:
    """Gives the canvas all that its look reads."""
    options, look = setup.options, lit.look
    if options.shading == "depth":
        tighten_depths(canvas.view, setup.flat)
    if options.edges or options.shading == "wireframe":
        mark_all_diagonals(setup.flat)
        paper = to_linear(np.mean(options.background or [(0, 0, 0)], axis=0))
        lit.uniforms["paper"] = Paper(color=paper, is_light=paper.mean() > 0.3)
    if refining:
        lit.uniforms |= refining.uniforms()
    if any(traits.is_glass and is_physical(traits, look) for traits in canvas.surfaces.traits):
        from raster.pipeline.effects.backdrop import draw_backdrop

        canvas.uniforms["backdrop"] = draw_backdrop(canvas, setup, look, lit.uniforms, samples, refining)
        look = look._replace(lighting=look.lighting._replace(refracts=True))
    canvas.uniforms |= lit.uniforms
    return look


def _any_plain(setup: Setup, surfaces: Surfaces) -> bool:
    """Whether the rig would light anything."""
    return any(traits.is_lit and not is_physical(traits, Look(setup.options.shading)) for traits in surfaces.traits)


def _in_world(lights: tuple[Light, ...], camera: Camera) -> tuple[Light, ...]:
    to_world = np.linalg.inv(camera.view_matrix).astype(np.float64)
    return tuple(
        replace(light.placed(to_world) or light, on_camera=False) if light.on_camera else light for light in lights
    )


def _choose_tone(lit: Lit, setup: Setup, surfaces: Surfaces, any_physical: bool) -> None:
    """By default only physical materials are tone-mapped, so that plain ones keep their colours."""
    options = setup.options
    if not (any_physical or options.tone_map or options.exposure or options.skybox):
        return
    curve = options.tone_map or ("neutral" if any_physical or options.skybox else "none")
    lit.uniforms["tone"] = Tone(gain=2.0**options.exposure, curve=CURVES.index(curve))
    if options.shading in LIT_SHADINGS:
        look = lit.look._replace(tones="all" if options.tone_map or options.exposure else "physical")
        toned = [is_toned(traits, look) for traits in surfaces.traits]
        lit.glare = 2.0**options.exposure * (any(toned) and curve != "none")
        lit.look = look._replace(marks_untoned=not all(toned)) if any(toned) else lit.look


def _file_lights(setup: Setup) -> tuple[Light, ...]:
    """The lights on a scene's nodes, which `scene.lights` replaces.

    Files give them in lux and candela, and often a thousand times as bright as white. Unless an environment or an
    exposure has been chosen to go with them, they are dimmed together to what the default light can share.
    """
    lights = () if setup.lights is not None else tuple(setup.flat.lights)
    if not lights or setup.options.environment or setup.options.exposure:
        return lights
    box = enclosure(setup.flat)
    centre, radius = box.mean(axis=0), math.dist(*box) / 2 or 1.0
    distances = [
        max(math.dist(each.position, centre), radius) if each.position and each.fades else 1 for each in lights
    ]
    total = sum(each.intensity * max(each.color) / far / far for each, far in zip(lights, distances, strict=True))
    return lights if total <= 1 else tuple(replace(each, intensity=each.intensity / total) for each in lights)
