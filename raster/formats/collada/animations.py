"""COLLADA's animations as clips. A channel moves some numbers of a transform, a lens or a morph's weights."""

import functools
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.collada.curves import Curve
from raster.formats.collada.document import Document
from raster.formats.common.baking import transforms
from raster.formats.common.damage import leaving_out
from raster.formats.common.markup import where
from raster.formats.source import printable, quoted
from raster.scene.clips import Channel, Clip
from raster.scene.graph import Node

_ADDRESS = re.compile(r"(.*?)(?:\.(X|Y|Z|ANGLE)|((?:\(\d{1,9}\)){1,2}))?")
_MEMBERS = {"X": 0, "Y": 1, "Z": 2, "ANGLE": 3}


@dataclass(eq=False)
class Target:
    """One part of some nodes, and the rows of numbers that make it: a stack of transforms, or one of another kind."""

    part: str
    nodes: list[Node]
    rows: list[tuple[str, Array]] = field(default_factory=list)
    """Each with the name of its element."""
    aspect: float = 1.0


Addresses = dict[tuple[Element, str], tuple[Target, int]]
"""From an element with an id, and the sid of something in it, to a target's row."""


class _Drive(NamedTuple):
    row: int
    columns: slice
    curve: Curve


def extent_of(kind: str, opening: Array, aspect: float) -> Array:
    """A camera's `extent` from its xfov, yfov, xmag or ymag."""
    half: Array = opening if kind.endswith("mag") else np.tan(np.radians(opening) / 2)
    return half * (2 / aspect if kind.startswith("x") else 2.0)


def read_clips(document: Document, addresses: Addresses) -> list[Clip]:
    """A file that names no clips has one, of all its animations."""
    reader, clips = _Reader(document, addresses), []
    for number, given in enumerate(document.root.iterfind("library_animation_clips/animation_clip")):
        with leaving_out(document.source, where(given)):
            uses = [document.get("animation", use.get("url")) for use in given.iterfind("instance_animation")]
            name = printable(given.get("name") or given.get("id") or f"animation_{number}")
            start, end = (float(given.attrib[key]) if given.get(key) else None for key in ("start", "end"))
            # Some exporters write 0 for an end that they do not know.
            clips.append(Clip(name, reader.channels(uses), start, end if end and end > (start or 0) else None))
    if not clips and (channels := reader.channels(document.root.findall("library_animations"))):
        clips.append(Clip("animation_0", channels))
    return clips


class _Reader:
    def __init__(self, document: Document, addresses: Addresses) -> None:
        self._document, self._addresses = document, addresses
        self._made: dict[tuple[Element, ...], list[Channel]] = {}

    def channels(self, animations: list[Element]) -> list[Channel]:
        """Clips are often stretches of one long animation, which they then share."""
        key = tuple(dict.fromkeys(animations))
        if key not in self._made:
            drives: dict[Target, list[_Drive]] = {}
            for channel in (channel for animation in key for channel in animation.iter("channel")):
                with leaving_out(self._document.source, where(channel)):
                    self._add(channel, drives)
            self._made[key] = []
            for target, own in drives.items():
                with leaving_out(self._document.source, f"the animation of {quoted(target.nodes[0].name)}"):
                    self._made[key] += self._baked(target, own)
        return self._made[key]

    def _add(self, channel: Element, drives: dict[Target, list[_Drive]]) -> None:
        address = _ADDRESS.fullmatch(channel.attrib["target"].strip())
        assert address
        if not (found := self._find(address[1])):
            what = quoted(address[1].rpartition("/")[2])
            self._document.source.warn(f"the animation of {what} is left out: it moves nothing that is shown")
            return
        target, row = found
        curve = Curve(self._document, self._document.get("sampler", channel.get("source")))
        size = len(target.rows[row][1])
        # A matrix's numbers are addressed by column, and then row.
        indices = [int(index) for index in re.findall(r"\d+", address[3] or "")]
        first = _MEMBERS.get(address[2], 0) + sum(index * step for index, step in zip(indices, (1, 4), strict=False))
        width = 1 if address[2] or address[3] else size
        if first >= size or curve.values.shape[1] != width:
            raise ValueError(f"its keys of {curve.values.shape[1]} numbers do not fit {quoted(address[0])}")
        drives.setdefault(target, []).append(_Drive(row, slice(first, first + width), curve))

    def _find(self, address: str) -> tuple[Target, int] | None:
        name, *sids = address.split("/")
        found = (self._document.find(tag, name) for tag in (("node", "camera") if sids else ("source",)))
        owner = next((element for element in found if element is not None), None)
        for sid in sids[:-1]:
            below = () if owner is None else owner.iter("node")
            owner = next((node for node in below if node.get("sid") == sid), None)
        return None if owner is None else self._addresses.get((owner, sids[-1] if sids else ""))

    def _baked(self, target: Target, drives: list[_Drive]) -> list[Channel]:
        angles = [-1 if target.rows[drive.row][0] == "rotate" and drive.columns.stop == 4 else None for drive in drives]
        times = np.unique(np.concatenate([one.curve.samples(angle) for one, angle in zip(drives, angles, strict=True)]))
        size = 8 * (len(drives) + sum(len(numbers) for _, numbers in target.rows)) * len(target.nodes)
        self._document.source.budget.spend(len(times) * size, "this animation")
        rows = [np.tile(numbers, (len(times), 1)) for _, numbers in target.rows]
        # Where two animations move the same numbers, the first has its way.
        for drive in reversed(drives):
            rows[drive.row][:, drive.columns] = drive.curve.at(times)
        values = _values(target, rows)
        return [Channel(node, target.part, times, values) for node in target.nodes]


def _values(target: Target, rows: list[Array]) -> Array:
    kinds = [kind for kind, _ in target.rows]
    if target.part == "matrix":
        return functools.reduce(np.matmul, map(transforms, kinds, rows))
    if target.part == "extent":
        return extent_of(kinds[0], rows[0], target.aspect)
    return rows[0] >= 0.5 if target.part == "visible" else rows[0]
