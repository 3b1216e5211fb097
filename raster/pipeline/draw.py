"""The whole frame."""

from dataclasses import dataclass

from raster.arrays import Array, Vector
from raster.camera.camera import Camera
from raster.options import Options
from raster.pipeline import outputs
from raster.pipeline.background import background_rows
from raster.pipeline.canvas import Canvas, Stages, binned_canvas
from raster.pipeline.clear import clearing
from raster.pipeline.effects import floor, halo, occlusion
from raster.pipeline.effects.shadow_map import set_shadow, shadow_map
from raster.pipeline.lamps import lights_for, set_lamps
from raster.pipeline.lens import View, tighten_depths, view_of
from raster.pipeline.prepare.geometry import mark_diagonals
from raster.pipeline.resolve import resolve
from raster.pipeline.scan.bins import clear_keys
from raster.pipeline.shade.packets import shade_opaque
from raster.pipeline.shade.programs import Look
from raster.scene.flat import Flat
from raster.scene.light import Light

_WRITERS = {
    "depth": outputs.write_depth,
    "ids": outputs.write_ids,
    "triangles": outputs.write_triangles,
    "normals": outputs.write_normals,
}
_LIT_SHADINGS = ("smooth", "gouraud", "flat")


@dataclass(frozen=True, eq=False)
class Setup:
    """All that decides a frame. None of it can change, so the frame can be drawn again later."""

    flat: Flat
    lights: tuple[Light, ...] | None
    up: Vector
    camera: Camera
    options: Options
    halo_row: int | None = None


def draw(setup: Setup, arrays: dict[str, Array]) -> int:
    """Fills the arrays, which are named as outputs are, and returns the number of primitives that were not culled."""
    flat, options = setup.flat, setup.options
    halo_row = setup.halo_row if "color" in arrays else None
    with clearing(arrays, options):
        view = view_of(flat, setup.camera, options.size)
        if halo_row is not None:
            halo.set_halo(view, flat, halo_row)
        # Transform, cull and bin, while the arrays are being cleared.
        canvas = binned_canvas(flat, view, options.cull, options.point_size, options.threads, halo_row)
        canvas.draw_into(arrays)
        passes = _passes(canvas, setup, view, list(arrays))
    # Tile by tile: scan, shade, add the effects and resolve.
    with canvas:
        for look, samples, stages in passes:
            canvas.run(look, samples, stages)
    return int(canvas.job.primitive_count)


def _passes(canvas: Canvas, setup: Setup, view: View, names: list[str]) -> list[tuple[Look, int, Stages]]:
    """Each pass over the tiles: how it shades, its samples per pixel, and its stages."""
    options, has_glass, passes = setup.options, canvas.surfaces.any_layered, []
    data: Stages = [_WRITERS[name] for name in names if name != "color"]
    # Depth and ids come from the pixel's centre, and share a pass with colour only if it does too.
    if data and ("color" not in names or options.samples > 1):
        passes.append(
            (Look("solidity", normals="normals" in names), 1, [*canvas.scan, *canvas.front, *data, clear_keys])
        )
        data = []
    if "color" not in names:
        return passes
    look, under = _light(canvas, setup, view, outputs.write_normals in data)
    over: Stages = [halo.draw_halo] * (setup.halo_row is not None)
    has_occlusion = options.ao and options.shading in _LIT_SHADINGS
    data += [occlusion.keep_nearness] * has_occlusion
    stages = [*canvas.scan, shade_opaque, *(data and canvas.front), *data, *over, clear_keys]
    if options.samples == 1 and not (over or under or has_glass):
        passes.append((look._replace(is_direct=True), 1, stages))
    else:
        passes.append((look, options.samples, [*stages, *under, resolve]))
    if has_occlusion:
        occlusion.set_occlusion(canvas, view)
        passes.append((Look("solidity"), 1, [occlusion.darken_creases]))
    return passes


def _light(canvas: Canvas, setup: Setup, view: View, writes_normals: bool) -> tuple[Look, Stages]:
    """Sets up all that colour needs. Returns the look of the surfaces, and the stages that draw beneath them."""
    job, flat, options = canvas.job, setup.flat, setup.options
    job.backgrounds = background_rows(options.background, options.size[1])[0]
    lights = lights_for(setup.lights, setup.up, options.shadows or options.ground)
    are_white = set_lamps(job, lights, view, setup.up)
    has_shadows = options.shadows and options.shading in _LIT_SHADINGS and bool(lights)
    shadow = shadow_map(flat, view, lights[0], options.threads) if lights and (has_shadows or options.ground) else None
    if shadow and has_shadows:
        set_shadow(job, view, shadow)
    if options.shading == "depth":
        tighten_depths(view, flat)
    if options.edges or options.shading == "wireframe":
        for mesh in flat.tree.meshes if "diagonals" not in flat.tree.derived else ():
            mark_diagonals(mesh)
        flat.tree.derived["diagonals"] = True
    under = floor.set_floor(job, flat, view, setup.up, options, shadow) if options.grid or options.ground else []
    job.has_floor = bool(under)
    return Look(options.shading, has_shadows, options.edges, writes_normals, are_white), under
