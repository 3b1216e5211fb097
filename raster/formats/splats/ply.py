"""Splats in a PLY file: as the trainers write them, or packed in chunks of 256 as SuperSplat does."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from raster.arrays import Array
from raster.formats.common.bulk import in_blocks
from raster.formats.common.colors import unit_colors
from raster.formats.common.parts import node_of
from raster.formats.ply.body import Records
from raster.formats.source import Source
from raster.formats.splats.packing import ZEROTH_HARMONIC, smallest_three
from raster.scene.scene import Scene
from raster.scene.splats import Splats

Columns = dict[str, Array]

_CHUNK = 256
_W_LAST = [1, 2, 3, 0]


def splat_scene(source: Source, body: dict[str, Records]) -> Scene:
    """Captures are upside down: their axes are those of their first camera."""
    vertex, chunk, bands = (
        {name: values for name, values in records.values.items() if name not in records.lengths}
        for records in (body.get(element, Records(0)) for element in ("vertex", "chunk", "sh"))
    )
    with source.place("its splats"):
        count = len(next(iter(vertex.values())))
        if "packed_rotation" in vertex:
            if len(chunk["min_x"]) * _CHUNK < count:
                raise ValueError(f"{count:,} splats need more than {len(chunk['min_x']):,} chunks")
            arrays = in_blocks(count, lambda block: _packed(block, vertex, chunk, bands))
        else:
            arrays = *in_blocks(count, lambda block: _trained(_within(vertex, block))), _harmonics(vertex, count)
        splats = Splats(*arrays, copy=False, quiet=True)
    return Scene(root=node_of(source.name, [splats]), up=(0, -1, 0))


def _within(columns: Columns, block: slice) -> Columns:
    return {name: values[block] for name, values in columns.items()}


def _trained(vertex: Columns) -> list[Array]:
    """Sizes are logarithms, and opacities logits. Flat splats have two sizes."""
    vertex = {"scale_2": np.broadcast_to(np.float32(-np.inf), len(vertex["x"]))} | vertex
    scales = _stacked(vertex, ["scale_0", "scale_1", "scale_2"])
    if "f_dc_0" in vertex:
        tints = _stacked(vertex, ["f_dc_0", "f_dc_1", "f_dc_2"]) * ZEROTH_HARMONIC + 0.5
    else:
        tints = unit_colors(_stacked(vertex, ["red", "green", "blue"]))
    rotations = _stacked(vertex, ["rot_0", "rot_1", "rot_2", "rot_3"]).take(_W_LAST, axis=1)
    opacities = 1 / (1 + np.exp(-vertex["opacity"].astype(np.float32)))
    centres = _stacked(vertex, ["x", "y", "z"], np.result_type(vertex["x"].dtype, np.float32))
    return [centres, np.exp(scales), rotations, tints, opacities]


def _packed(block: slice, vertex: Columns, chunk: Columns, bands: Columns) -> list[Array]:
    """Each number is a fraction of its chunk's range."""
    vertex, chunk = _within(vertex, block), _within(chunk, slice(block.start // _CHUNK, block.stop // _CHUNK + 1))
    count = block.stop - block.start

    def ranged(words: Array, names: list[str], widths: tuple[int, ...]) -> Array:
        values, words = np.empty((count, 3), np.float32), words.astype(np.uint32)
        for axis, name in enumerate(names):
            # Early files give their colours no range.
            low, high = (
                (chunk[f"{end}_{name}"] for end in ("min", "max"))
                if f"min_{name}" in chunk
                else np.outer((0, 1), np.ones(len(chunk["min_x"])))
            )
            top = 2 ** widths[axis] - 1
            steps = (words >> 32 - sum(widths[: axis + 1]) & top).astype(np.float32)
            values[:, axis] = steps * np.repeat((high - low) / top, _CHUNK)[:count] + np.repeat(low, _CHUNK)[:count]
        return values

    centres = ranged(vertex["packed_position"], ["x", "y", "z"], (11, 10, 11))
    scales = np.exp(ranged(vertex["packed_scale"], ["scale_x", "scale_y", "scale_z"], (11, 10, 11)))
    tints = ranged(vertex["packed_color"], ["r", "g", "b"], (8, 8, 8))
    opacities = vertex["packed_color"].astype(np.uint32).astype(np.uint8) / np.float32(255)
    levels = (np.arange(1024) / 1023 - 0.5) * np.sqrt(2)
    rotations = smallest_three(vertex["packed_rotation"].astype(np.uint32), levels).take(_W_LAST, axis=1)
    harmonics = _harmonics(_within(bands, block), count) * np.float32(1 / 32) + np.float32(1 / 64 - 4)
    return [centres, scales, rotations, tints, opacities, harmonics]


def _harmonics(columns: Columns, count: int) -> Array:
    """All of red's come first. Degrees past the third are left out."""
    given = sum(name.startswith("f_rest_") for name in columns) // 3
    terms = max(terms for terms in (0, 3, 8, 15) if terms <= given)
    names = [f"f_rest_{channel * given + term}" for channel in range(3) for term in range(terms)]
    return _stacked(columns, names).reshape(count, 3, terms) if terms else np.zeros((count, 3, 0), np.float32)


def _stacked(columns: Columns, names: list[str], kind: DTypeLike = np.float32) -> Array:
    first, *_ = parts = [columns[name] for name in names]
    places = np.diff([part.ctypes.data for part in parts])
    # Neighbours in each record need no copy.
    if (places == first.itemsize).all() and all(
        (part.dtype, part.strides) == (first.dtype, first.strides) for part in parts
    ):
        return as_strided(first, (len(first), len(parts)), (first.strides[0], first.itemsize)).astype(kind, copy=False)
    return np.stack(parts, axis=1, dtype=kind, casting="unsafe")
