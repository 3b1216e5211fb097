"""One view of a scene, transformed, culled and binned, over which passes can then be run."""

from collections.abc import Mapping
from typing import Any

from raster.arrays import Array
from raster.jit.kernel import Kernel
from raster.jit.struct import Struct
from raster.jit.threads import core_count
from raster.pipeline.cull.record import Kind
from raster.pipeline.cull.run import Selection, cast_of, find_visible
from raster.pipeline.prepare.mipmaps import Sampler, load_levels
from raster.pipeline.primitives import Sizing, primitive_named
from raster.pipeline.resolve.outputs import Arrays, write_depth, write_ids, write_triangles
from raster.pipeline.scan.bins import new_scanner, scan_bin
from raster.pipeline.scan.layers import layer_steps, merge_front
from raster.pipeline.scan.record import Scan
from raster.pipeline.shade.blend import Solidity
from raster.pipeline.shade.look import Look
from raster.pipeline.shade.packets import Shading, new_waves, shade_tile
from raster.pipeline.shade.programs import programs_for
from raster.pipeline.surfaces import surfaces_of
from raster.pipeline.tiles.record import tile_count
from raster.pipeline.tiles.run import new_tile, run_tiles
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View
from raster.pipeline.workspace import Workspace
from raster.scene.flat import Flat

_WORK_PER_THREAD = 60_000
"""Samples plus primitives. For less, waking a thread takes longer than the work."""
_WRITERS = {"depth": write_depth, "ids": write_ids, "triangles": write_triangles}
_FAINTEST_SOLID = Solidity(least_alpha=1 / 512)


class Canvas:
    """A `with` block gives its memory back when it ends."""

    def __init__(self, flat: Flat, view: View, selection: Selection, point_size: float = 0, threads: int = 0) -> None:
        self.cores = threads or core_count()
        self.cast = cast = cast_of(flat, selection, self.cores)
        self.flat, self.view, self.surfaces, self.workspace = flat, view, surfaces_of(cast.tree), Workspace.borrow()
        self.selection = selection
        self._scans_layers = self.surfaces.any_layered or selection.layers_all
        self.has_layers = selection.layers_all or any(each.alpha_mode == "blend" for each in self.surfaces.traits)
        """Whether any are left to blend. Masked surfaces alone are cut out first, and are then like opaque ones."""
        self.primitives = [primitive_named(kind) for kind in self.surfaces.kinds]
        sizing = Sizing(view.size[1], point_size, "triangles" in self.surfaces.kinds, cast.tree)
        self._footprints = [primitive.footprint(sizing) for primitive in self.primitives]
        kinds = [
            Kind(
                scans=([scan.address for scan in primitive.scans[: 1 + self._scans_layers]] + [0, 0])[:2],
                settings=getattr(settings, "address", 0),
                margin=margin,
                lift=lift,
            )
            for primitive, (settings, margin, lift) in zip(self.primitives, self._footprints, strict=True)
        ]
        self.threads = min(self.cores, tile_count(int(view.lens.width), int(view.lens.height)))
        self.culling = find_visible(cast, view, selection, kinds, self.workspace, self.cores)
        self.primitive_count = int(self.culling.batches.rows["primitive_count"].sum())
        self.uniforms: dict[str, Struct] = {
            "lens": view.lens,
            "visible": self.culling.visible,
            "solidity": _FAINTEST_SOLID,
        }
        """What stages can ask for by name."""
        self._partly_loaded: list[tuple[Sampler, int]] = []
        self._scan = Scan(visible=self.culling.visible, scanners=self.workspace.per_thread(self.threads, new_scanner))
        self.scan = Step(scan_bin, self._scan)
        """Scans the tile's bin for the group that it is at."""

    def __enter__(self) -> "Canvas":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        # Not after an exception, which may have left a tile half drawn.
        if error is None:
            self.workspace.give_back()

    @property
    def lacked_detail(self) -> bool:
        """Whether a pass wanted a level of a texture that was not in memory. The next canvas will have it."""
        return any(sampler.mipmap.wanted < finest for sampler, finest in self._partly_loaded)

    def depends_on(self, other: "Canvas") -> None:
        """This one shows what the other has drawn."""
        self._partly_loaded += other._partly_loaded

    def set_up_items(self, set_up: Kernel[..., Any], record: Struct) -> None:
        """Adds to `Scan.set_ups`."""
        self._scan.set_ups[self._scan.set_up_count] = set_up.address, record.address
        self._scan.set_up_count += 1

    def shade(self, look: Look) -> Step:
        """Shades the group that the tile is at."""
        if look.edges or look.shading == "wireframe":
            self.cast.take_diagonals(self.flat)
        if self._scans_layers and not self.has_layers and look.shading != "cut-outs":
            look = look._replace(is_cut_out=True)
        programs = programs_for(self.surfaces, look)
        if programs.samplers:
            longest_side = 2048 if max(self.view.size) <= 512 else 4096
            self._partly_loaded += load_levels(programs.samplers, longest_side, self.cores)
        for primitive in self.primitives:
            for name, make in primitive.uniforms.items():
                if name in programs.uniforms and name not in self.uniforms:
                    self.uniforms[name] = make(self)
        waves = self.workspace.per_thread(self.threads, new_waves, programs.register_size.bit_length())
        shading = Shading(
            visible=self.culling.visible, words=programs.bound(self.uniforms), starts=programs.starts, waves=waves
        )
        vars(shading)["_held"] = programs, *self.uniforms.values()
        return Step(shade_tile, shading)

    def scan_all(self, shade: Step | None = None) -> list[Step]:
        """Fills the Z-buffer, and shades the see-through layers: by default, only to learn which are solid."""
        if not self._scans_layers:
            return [self.scan]
        shade = (shade or self.shade(Look("solidity"))) if self.has_layers else self.shade(Look("cut-outs"))
        return [self.scan, *layer_steps(self.scan, shade, not self.has_layers)]

    def front(self) -> list[Step]:
        """Gives see-through surfaces their place in the Z-buffer."""
        return [Step(merge_front)] * self.has_layers

    def write(self, arrays: Mapping[str, Array]) -> list[Step]:
        """Writes these of depth, ids, triangles and normals, from the Z-buffer's first sample."""
        self.uniforms["arrays"] = record = Arrays(
            visible=self.culling.visible,
            placements=self.culling.placements.ravel(),
            **{name: array.reshape(-1) for name, array in arrays.items()},
        )
        steps = [Step(_WRITERS[name], record) for name in arrays if name in _WRITERS]
        if "normals" in arrays:
            steps.append(self.shade(Look("normals array")))
        if "depth" in arrays and any(footprint.lift for footprint in self._footprints):
            steps.append(self.shade(Look("stroke depths")))
        return steps + self.own_steps("arrays")

    def own_steps(self, purpose: str) -> list[Step]:
        """Of the primitives that draw themselves."""
        return [step for primitive in self.primitives for step in primitive.steps(self, purpose)]

    def run(self, samples: int, steps: list[Step]) -> None:
        lens = self.view.lens
        work = int(lens.width * lens.height) * samples + self.primitive_count
        tiles = self.workspace.per_thread(self.threads, new_tile, self._scans_layers)
        used = [tiles[thread] for thread in range(min(self.threads, 1 + work // _WORK_PER_THREAD))]
        run_tiles(lens, self.culling.visible.bin_starts, samples, steps, used)
