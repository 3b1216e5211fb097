"""A scene file's clips: one in which everything moves, and then those of its models."""

import math
from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.formats.language.includes import ModelNode
from raster.formats.language.movements import Movement, WrittenNode, blended
from raster.scene.clips import Clip, Cue, Driven, joined_clips
from raster.scene.graph import Node

WHOLE_SCENE = "scene"
"""The name of the first clip."""
_LONGEST_LOOP = 60.0
"""Seconds, unless one cycle is longer."""
_UNNOTICED = 0.03
"""A change of speed that nobody sees."""


def clips_of(nodes: Sequence[Node]) -> list[Clip]:
    """Where the models' first clips are all that moves, and are alike, they need no clip to hold them."""
    movers = [node for node in nodes if isinstance(node, WrittenNode) and node.movements]
    models = [node for node in nodes if isinstance(node, ModelNode) and node.clips]
    clips: list[Clip] = []
    for model in models:
        clips = joined_clips(clips, model.clips, model)
    playing = [(model, clip) for model in models if (clip := model.playing) and clip.end > clip.start]
    are_alike = len({(clip.name, clip.start, clip.end) for _, clip in playing}) <= 1
    if not movers and are_alike and not any(model.reference.play or model.reference.phase for model in models):
        return clips
    periods = [movement.seconds for node in movers for movement in node.movements]
    length = loop_seconds(periods + [clip.end - clip.start for _, clip in playing])
    cues = [_cue(model, clip, length) for model, clip in playing]
    return [Clip(WHOLE_SCENE, (), 0, length, cues, _Driver(movers, length) if movers else None), *clips]


def loop_seconds(periods: list[float]) -> float:
    """The least number of the longest cycle into which every other fits, or else that in which they fit best."""
    if not periods:
        return 0.0
    distinct = np.unique(periods)
    lengths = distinct[-1] * np.arange(1, max(1, math.floor(_LONGEST_LOOP / distinct[-1])) + 1)
    misfits = [np.abs(_fitted_rates(distinct, length) * distinct - 1).max() for length in lengths]
    return float(lengths[np.argmin(np.maximum(misfits, _UNNOTICED))])


def _fitted_rates(periods: Array, length: float) -> Array:
    """Cycles a second, such that each goes round a whole number of times in the loop."""
    rates: Array = np.round(length / periods) / length
    return rates


def _cue(model: ModelNode, clip: Clip, length: float) -> Cue:
    period = clip.end - clip.start
    speed = float(_fitted_rates(np.array(period), length)) * period
    return Cue(clip, model, clip.start + model.reference.phase * period, speed, loop=True)


class _Driver:
    """Works out every moving node at once. All the movements' keys are in one table, each two cycles after the last."""

    def __init__(self, nodes: list[WrittenNode], length: float) -> None:
        movements = list(dict.fromkeys(movement for node in nodes for movement in node.movements))
        self._nodes = nodes
        self._rates = _fitted_rates(np.array([each.seconds for each in movements]), length)
        self._phases, self._starts = np.array([each.phase for each in movements]), 2.0 * np.arange(len(movements))
        self._fractions = np.concatenate([each.fractions + 2 * at for at, each in enumerate(movements)])
        self._matrices = np.concatenate([each.matrices for each in movements])
        # For each depth in the stacks: the nodes that have a step there, and those steps, movements before fixed ones.
        numbers, fixed = {each: at for at, each in enumerate(movements)}, [np.eye(4)]
        depths: dict[int, list[tuple[int, int]]] = {}
        for row, node in enumerate(nodes):
            for depth, step in enumerate(node.steps):
                if not isinstance(step, Movement):
                    fixed.append(step)
                number = numbers[step] if isinstance(step, Movement) else len(movements) + len(fixed) - 1
                depths.setdefault(depth, []).append((row, number))
        self._fixed, self._depths = np.array(fixed), [np.array(pairs).T for pairs in depths.values()]

    def __call__(self, seconds: float) -> Driven:
        moving = blended(self._fractions, self._matrices, seconds * self._rates + self._phases, self._starts)
        steps = np.concatenate([moving, self._fixed])
        transforms = steps[self._depths[0][1]]
        for rows, numbers in self._depths[1:]:
            transforms[rows] = transforms[rows] @ steps[numbers]
        return self._nodes, transforms, {}, {}
