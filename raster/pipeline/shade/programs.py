"""The linked programs of a scene under one look, as words that `shade_tile` runs, with their materials' values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.jit.struct import Struct
from raster.jit.texels import LARGEST_HALF
from raster.pipeline.prepare.mipmaps import Sampler
from raster.pipeline.shade.look import Look
from raster.pipeline.shade.shadings import program_of
from raster.pipeline.shade.stage import Operand, Stage
from raster.pipeline.surfaces import Surfaces
from raster.scene.material import Material


@dataclass(frozen=True)
class Programs:
    words: Array
    """For each stage: its kernel's address, its length, and its call. A zero ends a program."""
    starts: Array
    """For each surface: where its programs start, without planes and with them, and where its material's values do."""
    uniforms: list[str]
    uniform_places: Array
    """(2, k): the words that hold a uniform's address, and which of them."""
    register_size: int
    samplers: list[Sampler]
    held: list[object]
    """What the words point to."""

    def bound(self, uniforms: Mapping[str, Struct]) -> Array:
        """The words for one frame."""
        words, (places, which) = self.words.copy(), self.uniform_places
        words[places] = np.array([uniforms[name].address for name in self.uniforms], np.int64)[which]
        return words


@memoized(keep=16)
def programs_for(surfaces: Surfaces, look: Look) -> Programs:
    words: list[int] = []
    uniforms: list[tuple[int, str]] = []
    held: list[object] = []
    starts, size = [], 0
    for traits, materials in zip(surfaces.traits, surfaces.materials, strict=True):
        programs = [program_of(traits, look, has_planes) for has_planes in (False, True)]
        table, columns = _material_table([stage for each in programs for stage in each.stages], materials, held)
        firsts = []
        for program in programs[: 1 + (programs[0] != programs[1])]:
            firsts.append(len(words))
            for stage, registers in zip(program.stages, program.registers, strict=True):
                words += [stage.kernel.address, 3 + len(registers), table.ctypes.data]
                for operand, register in zip((*stage.operands, *stage.results), registers, strict=True):
                    if operand.role == "uniform":
                        uniforms.append((len(words), operand.name))
                    words.append(operand.name if operand.role == "constant" else columns.get(operand, register))
            words.append(0)
            size = max(size, program.size)
        starts.append((firsts[0], firsts[-1], table.shape[1]))
    of_surface = np.array(starts, np.int32).reshape(-1, 3)[surfaces.traits_of]
    of_surface[:, 2] *= surfaces.material_of
    names = list(dict.fromkeys(name for _, name in uniforms))
    places = np.array([(place, names.index(name)) for place, name in uniforms], np.intp).reshape(-1, 2).T
    samplers = [each for each in held if isinstance(each, Sampler)]
    return Programs(np.array(words, np.int64), of_surface.ravel(), names, places, size, samplers, held)


def _material_table(
    stages: Sequence[Stage], materials: Sequence[Material], held: list[object]
) -> tuple[Array, dict[Operand, int]]:
    """A row for each material, with only what the stages read; and the first column of each operand."""
    operands = dict.fromkeys(each for stage in stages for each in stage.operands if each.role == "material")
    blocks, columns = [np.zeros((len(materials), 0), np.int32)], {}
    for operand in operands:
        values = [operand.read(material, operand.name) for material in materials]
        if operand.is_half:
            block = np.clip(values, -LARGEST_HALF, LARGEST_HALF).astype(np.float16).view(np.uint16).astype(np.int32)
        elif isinstance(operand.kind, str):
            with np.errstate(over="ignore"):
                block = np.array(values, np.float32)
        else:
            block = np.array([value.address for value in values], np.int64)
            held += values
        columns[operand] = sum(each.shape[1] for each in blocks)
        blocks.append(block.reshape(len(materials), -1).view(np.int32))
    held.append(table := np.hstack(blocks))
    return table, columns
