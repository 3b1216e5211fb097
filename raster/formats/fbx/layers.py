"""What a clip animates: the layers of an animation stack or, before version 7000, the channels of a take."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from raster.caching import memoized
from raster.formats.fbx.document import Document, Object
from raster.formats.fbx.records import Record

ADDITIVE, OVERRIDE, PASSTHROUGH = range(3)
_OLD_NAMES = {"T": "Lcl Translation", "R": "Lcl Rotation", "S": "Lcl Scaling"}
Target = tuple[int, str]
"""An object's number, and the name of one of its properties."""


class Track(NamedTuple):
    """One number of one property."""

    target: Target
    axis: int
    curve: Record | None
    default: float
    """Holds where there are no keys. NaN leaves the property's own value."""


@dataclass(frozen=True)
class Layer:
    tracks: list[Track]
    mode: float = OVERRIDE
    weight: float = 100
    """In percent."""
    weight_curve: Record | None = None
    composes_rotations: bool = False
    composes_scales: bool = False
    """As rotations and as factors, where otherwise their numbers add up."""


@memoized()
def _targets(document: Document) -> dict[int, list[Target]]:
    """The properties that each curve node drives, by its number."""
    targets: dict[int, list[Target]] = {}
    for node, owner, name in document.drives("AnimationCurveNode"):
        targets.setdefault(node, []).append((owner, name))
    return targets


def stack_layers(stack: Object) -> list[Layer]:
    layers, targets = [], _targets(stack.document)
    for layer in dict.fromkeys(stack.inputs("AnimationLayer")):
        given = layer.properties
        nodes = dict.fromkeys(layer.inputs("AnimationCurveNode"))
        tracks = [track for node in nodes for target in targets.get(node.number, ()) for track in _tracks(node, target)]
        weights = (node for name, node in layer.drivers("AnimationCurveNode") if name == "Weight")
        curves = (curve.record for node in weights for _, curve in node.drivers("AnimationCurve"))
        modes = (not given.number(f"{kind}AccumulationMode") for kind in ("Rotation", "Scale"))
        if not given.number("Mute"):
            layers.append(
                Layer(tracks, given.number("BlendMode"), given.number("Weight", 100), next(curves, None), *modes)
            )
    return layers


def _tracks(node: Object, target: Target) -> Iterator[Track]:
    """A curve node has d|X, d|Y and d|Z, or one input of any name."""
    curves = {axis: curve.record for axis, curve in node.drivers("AnimationCurve")}
    for axis in dict.fromkeys([*node.properties.names(), *curves]):
        place = _axis(axis.removeprefix("d|"))
        yield Track(target, place, curves.get(axis), node.properties.number(axis, math.nan))


def take_channels(take: Record, models: Mapping[str, Object]) -> list[tuple[Target, Record]]:
    """`models` are by the names that are their ids."""
    found = []
    for entry in take.all("Model"):
        if (model := models.get(entry.text())) is None:
            continue
        for channel in entry.all("Channel"):
            if channel.text() == "Transform":
                found += [((model.number, _OLD_NAMES.get(part.text(), "")), part) for part in channel.all("Channel")]
            else:
                found.append(((model.number, channel.text()), channel))
    return found


def take_layers(channels: list[tuple[Target, Record]]) -> list[Layer]:
    curves = ((target, curve) for target, channel in channels for curve in channel.all("Channel") or [channel])
    return [Layer([Track(target, _axis(c.text()), c, c["Default"].number(0, math.nan)) for target, c in curves])]


def _axis(name: str) -> int:
    return {"Y": 1, "Z": 2}.get(name, 0)
