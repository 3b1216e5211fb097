"""The whole frame."""

from dataclasses import dataclass, replace

import numpy as np

from raster.arrays import Array, Vector
from raster.camera.camera import Camera
from raster.options import Options
from raster.pipeline import outputs
from raster.pipeline.background import background_rows
from raster.pipeline.canvas import Canvas, Stages, canvas
from raster.pipeline.clear import clear
from raster.pipeline.effects import floor, halo, occlusion
from raster.pipeline.effects.shadow_map import set_shadow, shadow_map
from raster.pipeline.lamps import lights_for, set_lamps
from raster.pipeline.lens import View, view_of
from raster.pipeline.prepare.geometry import mark_diagonals
from raster.pipeline.resolve import BYTE_OF_STEP, resolve
from raster.pipeline.scan.bins import clear_keys
from raster.pipeline.scan.layers import merge_front
from raster.pipeline.shade.packets import shade_opaque
from raster.pipeline.shade.programs import Look
from raster.scene.flat import Flat
from raster.scene.light import Light

_WRITERS = {
    "depth": outputs.write_depth,
    "ids": outputs.write_ids,
    "triangles": outputs.write_triangles,
    "normals": outputs.write_normals,
    "nearness": outputs.write_nearness,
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
    flat, options, has_color = setup.flat, setup.options, "color" in arrays
    clear(arrays, options)
    view = view_of(flat, setup.camera, options.size)
    halo_row = setup.halo_row if has_color else None
    if halo_row is not None:
        halo.set_halo(view, flat, halo_row)
    with canvas(flat, view, options.cull, options.point_size, options.threads, halo_row) as binned:
        for name, array in arrays.items():
            setattr(binned.job, name, (array.view(np.int32) if name == "color" else array).reshape(-1))
        written = [name for name in arrays if name != "color"]
        has_occlusion = has_color and options.ao and options.shading in _LIT_SHADINGS
        if has_occlusion:
            occlusion.set_occlusion(binned, view)
            written.append("nearness")
        data: Stages = (
            [merge_front] * binned.surfaces.any_layered + [_WRITERS[name] for name in written] if written else []
        )
        # Depth and ids come from the pixel's centre. So may colour; but occlusion needs every tile's depth first.
        if data and not (has_color and options.samples == 1 and not has_occlusion):
            binned.run(Look("solidity", normals="normals" in arrays), 1, [*binned.scan, *data, clear_keys])
            data = []
        if has_color:
            look, under = _light(binned, setup, view, "normals" in arrays and bool(data))
            over: Stages = [occlusion.darken_creases] * has_occlusion + [halo.draw_halo] * (halo_row is not None)
            if options.samples == 1 and not (over or under or binned.surfaces.any_layered):
                look = replace(look, is_direct=True)
                binned.run(look, 1, [*binned.scan, shade_opaque, *data, clear_keys])
            else:
                binned.run(
                    look, options.samples, [*binned.scan, shade_opaque, *data, *over, clear_keys, *under, resolve]
                )
        return int(binned.job.primitive_count)


def _light(binned: Canvas, setup: Setup, view: View, writes_normals: bool) -> tuple[Look, Stages]:
    """Sets up all that colour needs. Returns the look of the surfaces, and the stages that draw beneath them."""
    job, flat, options = binned.job, setup.flat, setup.options
    job.backgrounds = background_rows(options.background, options.size[1])[0]
    job.byte_of_step = BYTE_OF_STEP
    lights = lights_for(setup.lights, setup.up, options.shadows or options.ground)
    are_white = set_lamps(job, lights, view, setup.up)
    has_shadows = options.shadows and options.shading in _LIT_SHADINGS and bool(lights)
    shadow = shadow_map(flat, view, lights[0], options.threads) if lights and (has_shadows or options.ground) else None
    if shadow and has_shadows:
        set_shadow(job, view, shadow)
    if options.edges or options.shading == "wireframe":
        for mesh in flat.tree.meshes if "diagonals" not in flat.tree.derived else ():
            mark_diagonals(mesh)
        flat.tree.derived["diagonals"] = True
    under = floor.set_floor(job, flat, view, setup.up, options, shadow) if options.grid or options.ground else []
    return Look(options.shading, has_shadows, options.edges, writes_normals, are_white), under
