"""A clip matched to the rows of a tree. That is the same at any time, so it is done once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.caching import memoized
from raster.scene.affine import decomposed
from raster.scene.clips import Channel, Clip, Driver
from raster.scene.tracks import Keys, Tracks, wrapped
from raster.scene.tree import Tree

_Step = tuple[float, float, float, float]
"""From one clip's time to that of a clip within it: speed, offset, start and period."""
_SAME_TIME = (1.0, 0.0, 0.0, 0.0)


class Targets(NamedTuple):
    """The keys of one part. The arrays have an entry for each run of keys at each instance of its node."""

    tracks: Tracks
    runs: Array
    rows: Array
    clocks: Array
    columns: Array
    """Which morph target."""


@dataclass(frozen=True, eq=False)
class Binding:
    """A clock is the time of one use of a clip, within the cues that lead to it."""

    targets: dict[str, Targets]
    drivers: list[tuple[Driver, Array, Array]]
    """Each with the rows under which it plays, and their clocks."""
    steps: Array
    """(levels, 4, clocks)"""

    def times(self, clocks: Array, seconds: Array) -> Array:
        for speed, offset, start, period in self.steps[:, :, clocks]:
            seconds = wrapped(seconds * speed + offset, start, period)
        return seconds


@memoized(keep=64)
def binding_of(tree: Tree, top_clip: Clip) -> Binding:
    clocks: dict[tuple[_Step, ...], int] = {}
    uses: dict[Clip, list[Array]] = {}
    for clip, steps, tops in _uses(tree, top_clip, (), np.zeros(1, np.int64)):
        uses.setdefault(clip, []).append(np.array([tops, np.full(len(tops), clocks.setdefault(steps, len(clocks)))]))
    runs: dict[str, list[Keys]] = {}
    entries: dict[str, list[Array]] = {}
    drivers = []
    for clip, (tops, clock_of_top) in ((clip, np.hstack(each)) for clip, each in uses.items()):
        if clip.driver:
            drivers.append((clip.driver, tops, clock_of_top))
        for part, (nodes, columns, keys) in _by_part(tree, clip).items():
            which, rows = tree.rows_within(np.tile(nodes, len(tops)), np.repeat(tops, len(nodes)))
            top, run = np.divmod(which, len(nodes))
            first_run = len(runs.setdefault(part, []))
            entries.setdefault(part, []).append(
                np.array([first_run + run, rows, clock_of_top[top], np.take(columns, run)])
            )
            runs[part] += keys
    levels = max(map(len, clocks))
    padded = np.array([steps + (_SAME_TIME,) * (levels - len(steps)) for steps in clocks]).reshape(
        len(clocks), levels, 4
    )
    targets = {part: Targets(Tracks(runs[part], part == "rotation"), *np.hstack(entries[part])) for part in runs}
    return Binding(targets, drivers, padded.transpose(1, 2, 0))


def _uses(
    tree: Tree, clip: Clip, steps: tuple[_Step, ...], tops: Array
) -> Iterator[tuple[Clip, tuple[_Step, ...], Array]]:
    """A clip and all within it, each with the steps to its time and the rows under which it plays."""
    yield clip, steps, tops
    for cue in clip.cues:
        under = tops if cue.under is None else tree.rows_within(tree.numbers_of([cue.under]).repeat(len(tops)), tops)[1]
        step = (
            (cue.speed, cue.offset, cue.clip.start, cue.clip.end - cue.clip.start)
            if cue.loop
            else (cue.speed, cue.offset, 0, 0)
        )
        if len(under):
            yield from _uses(tree, cue.clip, steps if step == _SAME_TIME else (*steps, step), under)


def _by_part(tree: Tree, clip: Clip) -> dict[str, tuple[list[int], list[int], list[Keys]]]:
    """The node's number, the column and the keys of each run."""
    parts: dict[str, tuple[list[int], list[int], list[Keys]]] = {}
    for channel in clip.channels:
        for part, column, values in _runs(channel) if channel.node in tree.nodes else ():
            nodes, columns, keys = parts.setdefault(part, ([], [], []))
            nodes.append(tree.nodes[channel.node])
            columns.append(column)
            keys.append(Keys(channel.times, values, channel.interpolation, channel.loop))
    return parts


def _runs(channel: Channel) -> list[tuple[str, int, Array]]:
    """A stretch is a scale along any axes, as the nine numbers of its matrix."""
    values = channel.values
    if channel.part == "matrix":
        translations, rotations, stretches = decomposed(values)
        return [("translation", 0, translations), ("rotation", 0, rotations), ("stretch", 0, stretches.reshape(-1, 9))]
    if channel.part == "scale":
        return [("stretch", 0, values @ np.eye(9)[::4])]
    if channel.part == "weights":
        return [("weights", column, values[..., column, None]) for column in range(values.shape[-1])]
    return [(channel.part, 0, values)]
