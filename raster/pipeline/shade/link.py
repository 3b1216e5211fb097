"""From the stages that a shading asks for to a whole program: what they read is supplied, and given registers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from raster.jit.lanes import Floats, HalfTriple, Halves, Triple
from raster.pipeline.shade.record import FIRST_REGISTER, HALF_ONES
from raster.pipeline.shade.stage import Operand, Stage, stage

Providers = Mapping[str, Stage | list[Stage] | str]
"""For a varying: the stage or stages that write it, or another varying that it is the same as."""


@dataclass(frozen=True)
class Linked:
    stages: list[Stage]
    registers: list[list[int]]
    """For each stage's operands and results, where their registers start."""
    size: int
    """Words in one packet's registers."""


def link(wanted: Sequence[Stage], providers: Providers, interpolators: Sequence[Stage]) -> Linked:
    stages = _without_unread(_supplied(wanted, providers))
    if missing := _read_before_written(stages):
        first = next((each for each in interpolators if missing <= _names(each.results)), None)
        if first is None:
            raise TypeError(f"no stage writes {', '.join(sorted(missing))}")
        stages.insert(0, first)
    return _allocated(_converted(stages))


def _names(operands: Sequence[Operand]) -> set[str]:
    return {each.name for each in operands if each.role == "varying"}


def _supplied(wanted: Sequence[Stage], providers: Providers) -> list[Stage]:
    """Each stage after the providers of what it reads, each as late as it can be."""
    stages: list[Stage] = []
    seen: set[str] = set()

    def supply(name: str) -> str:
        provider = None if name in seen else providers.get(name)
        if isinstance(provider, str):
            return supply(provider)
        if provider is not None:
            chain = [provider] if isinstance(provider, Stage) else provider
            seen.update(*(_names(each.results) for each in chain))
            for each in chain:
                add(each)
        return name

    def add(one: Stage) -> None:
        operands = [each._replace(name=supply(each.name)) if each.role == "varying" else each for each in one.operands]
        stages.append(replace(one, operands=tuple(operands)))
        seen.update(_names(one.results))

    for each in wanted:
        add(each)
    return stages


def _without_unread(stages: list[Stage]) -> list[Stage]:
    live: set[str] = set()
    kept = []
    for one in reversed(stages):
        if not one.results or live & _names(one.results):
            live = live - _names(one.results) | _names(one.operands)
            kept.append(one)
    return kept[::-1]


def _read_before_written(stages: list[Stage]) -> set[str]:
    missing: set[str] = set()
    for one in reversed(stages):
        missing = missing - _names(one.results) | _names([each for each in one.operands if not each.is_optional])
    return missing


def _conversion(source: Any, target: Any) -> Stage:
    def convert(value: source) -> target:
        return value

    return stage("value")(convert)


_CONVERSIONS = {
    (each.operands[0].kind, each.results[0].kind): each
    for pair in ((Floats, Halves), (Triple, HalfTriple))
    for each in (_conversion(*pair), _conversion(*pair[::-1]))
}


def _converted(stages: list[Stage]) -> list[Stage]:
    """With a conversion before each stage that reads a varying in another precision than it was last written in."""
    kinds: dict[str, list[str]] = {}
    result = []
    for one in stages:
        for each in one.operands:
            if each.role == "varying" and each.kind not in (held := kinds.get(each.name, [each.kind])):
                if (held[0], each.kind) not in _CONVERSIONS:
                    raise TypeError(f"{one.kernel.function.__name__} takes {each.name} for another type")
                result.append(_CONVERSIONS[held[0], each.kind].using(value=each.name))
                held.append(each.kind)
        result.append(one)
        kinds |= {each.name: [each.whole.kind] for each in one.results}
    return result


def _allocated(stages: list[Stage]) -> Linked:
    """A register is used again once its last reader has run, so that a wave stays in the cache."""
    uses = [[each.whole for each in one.operands + one.results if each.role == "varying"] for one in stages]
    last_use = {varying: place for place, varyings in enumerate(uses) for varying in varyings}
    held: dict[Operand, int] = {}
    free: dict[int, list[int]] = {}
    size, registers = FIRST_REGISTER, []
    for place, one in enumerate(stages):
        row = [held.get(each.whole, HALF_ONES * each.is_half) if each.role == "varying" else 0 for each in one.operands]
        for each in one.results:
            if each.whole not in held:
                spare = free.get(each.whole.words)
                held[each.whole], size = (spare.pop(), size) if spare else (size, size + each.whole.words)
            row.append(held[each.whole] + (each.part or 0) * each.words)
        registers.append(row)
        for varying in [varying for varying in held if last_use[varying] == place]:
            free.setdefault(varying.words, []).append(held.pop(varying))
    return Linked(stages, registers, size)
