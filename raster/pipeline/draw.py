"""The whole frame."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from raster.arrays import Array
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.run import Selection
from raster.pipeline.effects.darkening import Darkening
from raster.pipeline.effects.floor import floor_steps
from raster.pipeline.effects.halo import halo_steps, with_halo
from raster.pipeline.effects.occlusion import occlusion_steps
from raster.pipeline.light.lighting import light_canvas, lighting_for
from raster.pipeline.resolve.background import background_rows
from raster.pipeline.resolve.clear import clearing
from raster.pipeline.resolve.pixels import BYTE_OF_STEP, Pixels, resolve
from raster.pipeline.resolve.tone import tone_map_tile
from raster.pipeline.setup import INSPECTIONS, Setup
from raster.pipeline.shade.shadings import LIT_SHADINGS
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import view_of
from raster.scene.scales import scales_shown

if TYPE_CHECKING:
    from raster.pipeline.refine.passes import Pass


def draw_frame(setup: Setup, arrays: dict[str, Array], progress: Callable[[], object] | None = None) -> int:
    """As `draw`, with colour refined if the options ask. `progress` is called after each pass of that."""
    count = draw(setup, arrays)
    if setup.options.refine and setup.refines_well and "color" in arrays:
        from raster.pipeline.refine.passes import passes

        for refining in filter(None, passes(setup)):
            draw(setup, {"color": arrays["color"]}, refining)
            if progress:
                progress()
    return count


def draw(setup: Setup, arrays: dict[str, Array], refining: "Pass | None" = None) -> int:
    """Fills the arrays, which are named as outputs are, and returns the number of primitives that were not culled."""
    flat, options = setup.flat, setup.options
    if "color" in arrays and len(arrays) > 1 and setup.is_annotated:
        draw(setup, {name: array for name, array in arrays.items() if name != "color"})
        arrays = {"color": arrays["color"]}
    halo_row = setup.halo_row if "color" in arrays else None
    with clearing(arrays, options):
        # Transform, cull and bin, while the arrays are being cleared.
        view = refining.view if refining else view_of(flat, setup.camera, options.size)
        view = view if halo_row is None else with_halo(view, flat, halo_row)
        view = replace(view, is_draft=True) if options.draft else view
        selection = Selection(options.cull, halo_row)
        selection = _annotated(selection, setup) if "color" in arrays and setup.is_annotated else selection
        canvas = Canvas(flat, view, selection, options.point_size, options.threads)
        passes = _passes(canvas, setup, arrays, refining)
    # Tile by tile: scan, shade, add the effects and resolve.
    with canvas:
        for samples, steps in passes:
            canvas.run(samples, steps)
    if "color" in arrays and (setup.marks or options.dimensions or scales_shown(setup.flat, options.color_bar)):
        setup.sight.paint(arrays["color"])
    return draw(setup, arrays) if canvas.lacked_detail and not refining else canvas.primitive_count


def _annotated(selection: Selection, setup: Setup) -> Selection:
    options, extras = setup.options, selection.extras
    if options.shading == "print":
        from raster.pipeline.effects.defects import defects_of

        extras += defects_of(setup.flat)
    if options.outlines:
        from raster.pipeline.effects.outlines import outlines_of

        extras += outlines_of(setup)
    cull = "none" if options.shading in INSPECTIONS else options.cull
    return selection._replace(cull=cull, layers_all=options.shading == "xray", extras=extras)


def _passes(
    canvas: Canvas, setup: Setup, arrays: dict[str, Array], refining: "Pass | None"
) -> list[tuple[int, list[Step]]]:
    """Each pass over the tiles: its samples per pixel, and its steps."""
    options, color, passes = setup.options, arrays.get("color"), []
    # An id's colour names one instance, so it is never blended with another's.
    samples = refining.samples if refining else 1 if options.shading == "ids" else options.samples
    names = tuple(name for name in arrays if name != "color")
    data = canvas.write({name: arrays[name] for name in names}) if names else []
    # Depth and ids come from the pixel's centre, and share a pass with colour only if it does too.
    if names and (color is None or samples > 1 or not all(primitive.scans for primitive in canvas.primitives)):
        passes.append((1, [*canvas.scan_all(), *canvas.front(), *data]))
        data = []
    if color is None:
        return passes
    darkenings = _darkenings(canvas, setup, color, refining) if options.shading in LIT_SHADINGS else []
    data += [each.keep for each in darkenings]
    passes.append((samples, _color_steps(canvas, setup, color, samples, data, refining)))
    return passes + [(1, [each.darken for each in darkenings])] * bool(darkenings)


def _darkenings(canvas: Canvas, setup: Setup, color: Array, refining: "Pass | None") -> list[Darkening]:
    creases = [occlusion_steps(color, canvas.workspace)] if setup.options.ao and not refining else []
    if "points" not in canvas.surfaces.kinds:
        return creases
    from raster.pipeline.effects.eye_dome import eye_dome_steps

    return creases + eye_dome_steps(canvas, color)


def _color_steps(
    canvas: Canvas,
    setup: Setup,
    color: Array,
    samples: int,
    data: list[Step],
    refining: "Pass | None",
) -> list[Step]:
    """`data` are the steps that read the Z-buffer."""
    options, lit = (
        setup.options,
        lighting_for(setup, canvas.view, canvas.surfaces, len(refining.probes) if refining else None),
    )
    look = light_canvas(canvas, setup, lit, samples, refining)
    if options.shading in INSPECTIONS:
        from raster.pipeline.effects.inspection import inspection_of

        canvas.uniforms["inspection"] = inspection_of(setup, canvas.view)
    backgrounds = background_rows(options.background, options.size[1])[0]
    pixels = Pixels(color=color.view(np.int32).ravel(), backgrounds=backgrounds, byte_of_step=BYTE_OF_STEP)
    canvas.uniforms["pixels"] = pixels
    over = canvas.own_steps(options.shading)
    halo = halo_steps(canvas, setup) if setup.halo_row is not None else []
    under = floor_steps(setup, canvas.view, lit.ground) if options.grid or options.ground else []
    under += lit.skybox
    if options.background_image:
        from raster.pipeline.resolve.photograph import photograph_step

        under.append(photograph_step(options.background_image, options.size))
    data = data and [*canvas.front(), *data]
    if samples == 1 and not (over or halo or under or canvas.has_layers or refining):
        return [*canvas.scan_all(), canvas.shade(look._replace(output="picture")), *data]
    # Tone-mapped before its samples are averaged, a glaring edge stays smooth. But layers and passes add up light.
    if look.tones and not (canvas.has_layers or refining):
        look = look._replace(output="toned tile", marks_untoned=False)
    shade = canvas.shade(look)
    film = [refining.develop("picture", lit.glare)] if refining else []
    tone = [Step(tone_map_tile, lit.uniforms["tone"])] if look.tones and look.output == "tile" else []
    return [*canvas.scan_all(shade), shade, *film, *tone, *over, *data, *halo, *under, Step(resolve, pixels)]
