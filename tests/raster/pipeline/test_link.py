"""The linker, on stages that are never compiled."""

import pytest

from raster.jit.lanes import Floats, Halves, Ints, Triple
from raster.jit.types import HAS_HALVES
from raster.pipeline.shade.link import link
from raster.pipeline.shade.stage import ONE, stage


@stage("a")
def source() -> Floats: ...
@stage("b")
def double(a: Floats) -> Floats: ...
@stage()
def sink(b: Floats, extra: Floats = ONE) -> None: ...
@stage()
def half_sink(b: Halves) -> None: ...
@stage("a")
def whole_source() -> Ints: ...
@stage("a", "wide")
def interpolator() -> tuple[Floats, Triple]: ...


PROVIDERS = {"a": source, "b": double}


def names(program):
    return [each.kernel.function.__name__ for each in program.stages]


def test_providers_come_before_their_readers_and_only_once():
    assert names(link([sink, sink], PROVIDERS, [])) == ["source", "double", "sink", "sink"]


def test_a_stage_whose_results_are_not_read_is_dropped():
    assert names(link([double.using(b="unread"), sink], {**PROVIDERS, "b": "a"}, [])) == ["source", "sink"]


def test_the_first_interpolator_that_has_all_that_is_missing_starts_the_program():
    program = link([sink], {"b": double}, [source.using(a="other"), interpolator, source])
    assert names(program) == ["interpolator", "double", "sink"]


def test_a_varying_is_converted_once_for_each_time_that_it_is_written():
    program = link([half_sink, half_sink, sink, double, half_sink], PROVIDERS, [])
    converted = ["convert"] * HAS_HALVES
    assert names(program)[2:] == [*converted, "half_sink", "half_sink", "sink", "double", *converted, "half_sink"]


def test_registers_are_used_again_but_never_while_they_are_read():
    chain = [double.using(a=f"v{at}", b=f"v{at + 1}") for at in range(100)]
    long, short = (
        link([*chain[:count], sink.using(b=f"v{count}", extra="v0")], {"v0": source.using(a="v0")}, [])
        for count in (100, 3)
    )
    assert long.size == short.size
    kept = long.registers[0][0]
    assert long.registers[-1][1] == kept
    assert all(written not in (read, kept) for read, written in long.registers[1:-1])


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="no stage writes a"):
        link([sink], {"b": double}, [])
    with pytest.raises(TypeError, match="double takes a for another type"):
        link([sink], {"a": whole_source, "b": double}, [])
    with pytest.raises(TypeError, match="double has no c"):
        double.using(c="d")
