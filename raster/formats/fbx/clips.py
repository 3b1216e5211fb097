"""A file's clips. A clip's curves are read when it first plays, since a file may hold a hundred."""

import math
from collections.abc import Callable
from functools import partial

from raster.formats.fbx.document import Document
from raster.formats.fbx.layers import Layer, Target, stack_layers, take_channels, take_layers
from raster.formats.fbx.player import Player, read_tracks
from raster.formats.fbx.records import Record
from raster.formats.fbx.sheet import Cast, Sheet
from raster.formats.source import printable
from raster.scene.clips import Clip

_CURVE_NODE = "AnimationCurveNode"
_Found = tuple[str, tuple[float, float], Callable[[], list[Layer]]]
"""A clip's name, its start and end in ticks, and what reads its layers."""


def read_clips(document: Document, cast: Cast) -> list[Clip]:
    """A stack or a take with no curves, which most files have, is no clip."""
    found, driven = _takes(document, cast) if document.is_old else _stacks(document)
    if not found:
        return []
    sheet, clips = Sheet(cast, driven), []
    for name, ticks, layers in found:
        player = Player(sheet, partial(read_tracks, document, name, sheet, layers))
        start, end = (tick / document.ticks_per_second for tick in ticks)
        span = (start, end) if -math.inf < start < end < math.inf else player.span()
        clips.append(Clip(name, (), *span, driver=player))
    return clips


def _stacks(document: Document) -> tuple[list[_Found], list[Target]]:
    """The clips, and the properties that any of them drives."""
    spans = {printable(take.text()): _span(take) for take in document.root["Takes"].all("Take")}
    found: list[_Found] = []
    for stack in document.all("AnimationStack"):
        layers = stack.inputs("AnimationLayer")
        nodes = (node for layer in layers for node, _ in document.linked(layer.number, _CURVE_NODE))
        if any(next(document.linked(node.number, "AnimationCurve"), None) for node in nodes):
            span = stack.properties.number("LocalStart"), stack.properties.number("LocalStop")
            span = span if any(span) else spans.get(stack.name, span)
            found.append((stack.name, span, partial(stack_layers, stack)))
    return found, [(owner, name) for _, owner, name in document.drives(_CURVE_NODE, distinct=True)] if found else []


def _takes(document: Document, cast: Cast) -> tuple[list[_Found], list[Target]]:
    owners = [*cast.nodes, *(slider.owner for sliders in cast.sliders.values() for slider in sliders)]
    by_id = {owner.record.text(): owner for owner in owners}
    found: list[_Found] = []
    driven = []
    for take in document.root["Takes"].all("Take"):
        if channels := take_channels(take, by_id):
            found.append((printable(take.text()), _span(take), partial(take_layers, channels)))
            driven += [target for target, _ in channels]
    return found, driven


def _span(take: Record) -> tuple[float, float]:
    times = take["LocalTime"] or take["ReferenceTime"]
    return times.number(0), times.number(1)
