"""Animation as plain data: clips, and the channels of keys in them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, StaysFrozen, finite, frozen, numbers
from raster.options import suggestion
from raster.scene.graph import Node

_SHAPES = {
    "translation": (3,),
    "rotation": (4,),
    "scale": (3,),
    "matrix": (4, 4),
    "weights": (-1,),
    "visible": (1,),
    "extent": (1,),
}
_INTERPOLATIONS = ("step", "linear", "cubic")


@dataclass(frozen=True, eq=False, init=False)
class Channel(StaysFrozen):
    """Keys that replace one part of a node. The rest of its transform is found by taking that apart.

    part            "translation", "rotation" (quaternions x, y, z, w), "scale", "matrix", the morph "weights",
                    "visible", or its camera's "extent"
    times           (k,) seconds, in order. Outside them the first or last key holds, unless `loop` repeats them
    values          (k, …); if cubic, (k, 3, …): the slope into each key, its value and the slope out, as in glTF
    interpolation   "step", "linear" or "cubic". Linear rotations, and those in matrices, follow the shortest arc
    """

    node: Node
    part: str
    times: Array
    values: Array
    interpolation: str
    loop: bool

    def __init__(
        self,
        node: Node,
        part: str,
        times: ArrayLike,
        values: ArrayLike,
        interpolation: str = "linear",
        loop: bool = False,
    ) -> None:
        if not isinstance(node, Node):
            raise TypeError(f"a channel moves a raster.Node, not {type(node).__name__}")
        if part not in _SHAPES:
            raise ValueError(f"a channel's part is one of {', '.join(_SHAPES)}, not {part!r}")
        interpolation = "step" if part == "visible" else interpolation
        if interpolation not in _INTERPOLATIONS or (part, interpolation) == ("matrix", "cubic"):
            raise ValueError(f"keys of a {part} cannot be interpolated as {interpolation!r}")
        seconds, keys = (np.array(numbers(each, "a channel's keys"), np.float64) for each in (times, values))
        if not (np.isfinite(seconds).all() and np.isfinite(keys).all()):
            raise ValueError("a channel's times and values must be finite")
        if seconds.ndim != 1 or not len(seconds) or (seconds[1:] < seconds[:-1]).any():
            raise ValueError("a channel's times must be a list of one or more, in order")
        try:
            keys = keys.reshape(len(seconds), *[3] * (interpolation == "cubic"), *_SHAPES[part])
        except ValueError:
            raise ValueError(
                f"{len(seconds)} {interpolation} keys of a {part} cannot have shape {keys.shape}"
            ) from None
        vars(self).update(
            node=node, part=part, times=frozen(seconds), values=frozen(keys), interpolation=interpolation, loop=loop
        )


Driven = tuple[Sequence[Node], Array, Mapping[Node, ArrayLike], Mapping[Node, bool]]
"""Nodes and their (n, 4, 4) transforms; morph weights; and switches."""
Driver = Callable[[float], Driven]
"""From seconds to a pose that a reader works out itself, where keys cannot say it exactly. It must pickle."""


@dataclass(frozen=True, eq=False)
class Cue:
    """Another clip, playing within this one at `seconds * speed + offset`."""

    clip: "Clip"
    under: Node | None = None
    """It moves only the instances at and below this node."""
    offset: float = 0.0
    speed: float = 1.0
    loop: bool = False

    def __post_init__(self) -> None:
        finite((self.offset, self.speed), (2,), "a clip's time offset and speed")


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Clip:
    """An animation. Unless given, `start` and `end` span its keys and its cues' clips, in seconds."""

    name: str
    channels: tuple[Channel, ...]
    start: float
    end: float
    cues: tuple[Cue, ...]
    driver: Driver | None

    def __init__(
        self,
        name: str = "",
        channels: Iterable[Channel] = (),
        start: float | None = None,
        end: float | None = None,
        cues: Iterable[Cue] = (),
        driver: Driver | None = None,
    ) -> None:
        vars(self).update(name=name, channels=tuple(channels), cues=tuple(cues), driver=driver)
        if not all(isinstance(channel, Channel) for channel in self.channels):
            raise TypeError("a clip's channels are raster.Channel")
        if start is None or end is None:
            spans = [(channel.times[0], channel.times[-1]) for channel in self.channels]
            spans += [(cue.clip.start, cue.clip.end) for cue in self.cues]
            # A lone key holds at any time.
            starts, ends = zip(*[span for span in spans if span[0] < span[1]] or spans or [(0, 0)], strict=True)
            start, end = min(starts) if start is None else start, max(ends) if end is None else end
        start, end = finite((start, end), (2,), "a clip's start and end").tolist()
        if end < start:
            raise ValueError(f"a clip cannot end at {end} s, before it starts at {start} s")
        vars(self).update(start=start, end=end)

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}: {self.start:g} to {self.end:g} s>"

    def retargeted(self, copies: Mapping[Node, Node]) -> "Clip":
        """Moving these copies of its nodes in their place."""
        return replace(
            self,
            channels=tuple(replace(each, node=copies.get(each.node, each.node)) for each in self.channels),
            cues=tuple(
                replace(cue, clip=cue.clip.retargeted(copies), under=cue.under and copies.get(cue.under, cue.under))
                for cue in self.cues
            ),
            driver=self.driver and partial(_drive_copies, self.driver, copies),
        )


Pose = Mapping[Node | None, tuple[Clip | None, float]]
"""The clip and the time in the whole scene, and at and below some nodes. The lowest node has its way."""


Cues = dict[tuple[str, int], Cue]
"""Those that play one scene's clips within another's, by the clip's name and which of that name it is."""


def _drive_copies(driver: Driver, copies: Mapping[Node, Node], seconds: float) -> Driven:
    nodes, transforms, weights, switches = driver(seconds)
    return (
        [copies.get(node, node) for node in nodes],
        transforms,
        {copies.get(node, node): value for node, value in weights.items()},
        {copies.get(node, node): value for node, value in switches.items()},
    )


def find_clip(clips: Sequence[Clip], wanted: Clip | int | str) -> Clip:
    if isinstance(wanted, Clip):
        return wanted
    names = [clip.name for clip in clips]
    have = (
        f"the clips are {', '.join(f'{at} {name!r}' for at, name in enumerate(names))}" if clips else "there are none"
    )
    if isinstance(wanted, str):
        if wanted not in names:
            raise KeyError(f"no clip is named {wanted!r}{suggestion(wanted, names) or f': {have}'}")
        return clips[names.index(wanted)]
    if not isinstance(wanted, Integral):
        raise TypeError(f"expected a clip, its index or its name, not {type(wanted).__name__}")
    if not -len(clips) <= wanted < len(clips):
        raise IndexError(f"there is no clip {wanted}: {have}")
    return clips[wanted]


def joined_clips(clips: Sequence[Clip], added: Sequence[Clip], under: Node, offset: float = 0.0) -> list[Clip]:
    """`clips`, with another scene's playing under a node. Those of one name play together."""
    return with_cues(clips, [cues_for(added, under, offset)])


def cues_for(clips: Sequence[Clip], under: Node, offset: float) -> Cues:
    return {key: Cue(clip, under, offset, loop=bool(offset)) for key, clip in _by_name(clips).items()}


def with_cues(clips: Sequence[Clip], added: Iterable[Cues]) -> list[Clip]:
    joined, gained = _by_name(clips), defaultdict(list)
    for cues in added:
        for key, cue in cues.items():
            gained[key].append(cue)
    for key, more in gained.items():
        held = joined.get(key) or Clip(key[0], (), more[0].clip.start, more[0].clip.end)
        start, end = min(cue.clip.start for cue in more), max(cue.clip.end for cue in more)
        joined[key] = replace(held, cues=(*held.cues, *more), start=min(held.start, start), end=max(held.end, end))
    return list(joined.values())


def without_cues(clips: Sequence[Clip], gone: set[Node]) -> list[Clip]:
    """The clips that are left when these nodes have been taken out."""
    left = []
    for clip in clips:
        cues = tuple(cue for cue in clip.cues if cue.under not in gone)
        if len(cues) == len(clip.cues):
            left.append(clip)
        elif cues or clip.channels or clip.driver:
            left.append(replace(clip, cues=cues))
    return left


def _by_name(clips: Sequence[Clip]) -> dict[tuple[str, int], Clip]:
    """A scene's clips that share a name stay apart."""
    uses: Counter[str] = Counter()
    named = {}
    for clip in clips:
        uses[clip.name] += 1
        named[clip.name, uses[clip.name]] = clip
    return named
