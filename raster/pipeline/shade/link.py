"""From the stages that a shading asks for to a whole program: what they read is supplied, and given registers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from raster.pipeline.shade.record import TRIPLE, WAVE
from raster.pipeline.shade.stage import Operand, Stage

Providers = Mapping[str, Stage | list[Stage] | str]
"""For a varying: the stage or stages that write it, or another varying that it is the same as."""


@dataclass(frozen=True)
class Linked:
    stages: list[Stage]
    registers: list[list[int]]
    """For each stage's operands and results, where their registers start. 0 is the register of ones."""
    size: int
    """Floats in all the registers."""


def link(wanted: Sequence[Stage], providers: Providers, interpolators: Sequence[Stage]) -> Linked:
    stages = _without_unread(_supplied(wanted, providers))
    if missing := _read_before_written(stages):
        first = next((each for each in interpolators if missing <= _names(each.results)), None)
        if first is None:
            raise TypeError(f"no stage writes {', '.join(sorted(missing))}")
        stages.insert(0, first)
    return _allocated(stages)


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

    def add(stage: Stage) -> None:
        operands = [
            each._replace(name=supply(each.name)) if each.role == "varying" else each for each in stage.operands
        ]
        stages.append(replace(stage, operands=tuple(operands)))
        seen.update(_names(stage.results))

    for stage in wanted:
        add(stage)
    return stages


def _without_unread(stages: list[Stage]) -> list[Stage]:
    live: set[str] = set()
    kept = []
    for stage in reversed(stages):
        if not stage.results or live & _names(stage.results):
            live = live - _names(stage.results) | _names(stage.operands)
            kept.append(stage)
    return kept[::-1]


def _read_before_written(stages: list[Stage]) -> set[str]:
    missing: set[str] = set()
    for stage in reversed(stages):
        missing = missing - _names(stage.results) | _names([each for each in stage.operands if not each.is_optional])
    return missing


def _allocated(stages: list[Stage]) -> Linked:
    """A register is used again once its last reader has run, so that a wave stays in the cache."""
    last_use = {name: place for place, stage in enumerate(stages) for name in _names(stage.operands + stage.results)}
    held: dict[str, tuple[int, Operand]] = {}
    free: dict[int, list[int]] = {}
    size, registers = TRIPLE * WAVE, []
    for place, stage in enumerate(stages):
        row = [held[each.name][0] if each.role == "varying" and each.name in held else 0 for each in stage.operands]
        for each in (*stage.operands, *stage.results):
            if each.role == "varying" and held.get(each.name, (0, each))[1].kind != each.kind:
                raise TypeError(f"{stage.kernel.function.__name__} takes {each.name} for another type")
        for each in stage.results:
            if each.name not in held:
                spare = free.get(each.floats)
                held[each.name], size = (
                    (spare.pop() if spare else size, each),
                    size + (0 if spare else each.floats * WAVE),
                )
            row.append(held[each.name][0])
        registers.append(row)
        for name in [name for name in held if last_use[name] == place]:
            start, operand = held.pop(name)
            free.setdefault(operand.floats, []).append(start)
    return Linked(stages, registers, size)
