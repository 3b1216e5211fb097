"""A stage's clock, and the channels gathered for its one clip."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pxr import Usd

from raster.arrays import Array
from raster.formats.common.baking import divided
from raster.formats.common.budget import NODE_BYTES, Budget
from raster.scene.clips import Channel, Clip
from raster.scene.graph import Node

_MOST_FRAMES = 10_000
"""That are filled in between the samples of one value."""


class Timeline:
    """Times are time codes, as the stage has them, until they go into a channel."""

    def __init__(self, stage: Any, budget: Budget) -> None:
        self._budget, self._channels = budget, list[Channel]()
        self._rate = rate if 0 < (rate := stage.GetTimeCodesPerSecond()) < np.inf else 24
        self._frame = self._rate / max(stage.GetFramesPerSecond(), 24)
        span = stage.GetStartTimeCode(), stage.GetEndTimeCode()
        self._span = span if stage.HasAuthoredTimeCodeRange() and -np.inf < span[0] < span[1] < np.inf else None
        self.rest = Usd.TimeCode(span[0]) if self._span else Usd.TimeCode.EarliestTime()
        """What the scene shows when no clip plays."""

    def array(self, prim: Any, name: str) -> Array:
        """An attribute's value at rest, which is empty if it has none."""
        value = attribute.Get(self.rest) if (attribute := prim.GetAttribute(name)) else None
        return np.asarray(() if value is None else value)

    def frames(self, samples: Sequence[float]) -> list[float]:
        """The samples, and each frame between them, for a value that no channel would blend as USD does.

        A spline has no samples, and is followed through the stage's span.
        """
        times = np.array(samples if len(samples) > 1 else self._span or ())
        if len(times) < 2:
            return []
        step = max(self._frame, np.ptp(times) / _MOST_FRAMES)
        parts = np.ceil(np.diff(times) / step - 1e-6).clip(1).astype(int)
        return list(divided(times, parts, np.zeros(len(parts), bool)).tolist())

    def sampled(self, times: Sequence[float], value_at: Callable[[float], Any]) -> Array:
        """(times, …), for values of one shape."""
        self._budget.spend(len(times) * np.asarray(value_at(times[0])).nbytes, "its animation")
        return np.array([np.asarray(value_at(time)) for time in times])

    def add(self, node: Node, part: str, times: Sequence[float], values: ArrayLike) -> None:
        self._budget.spend(NODE_BYTES + 8 * np.size(values), "its animation")
        self._channels.append(Channel(node, part, np.divide(times, self._rate), values))

    def clips(self) -> list[Clip]:
        span = [time / self._rate for time in self._span] if self._span else [None, None]
        return [Clip("animation", self._channels, span[0], span[1])] if self._channels else []


def matrices(value: Any) -> Array:
    """One or many of USD's, which act on row vectors, as ours."""
    return np.array(value, np.float64).swapaxes(-1, -2)
