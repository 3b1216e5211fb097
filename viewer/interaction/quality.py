"""How much detail a moving view can afford: first samples go, then resolution."""

import math
from typing import NamedTuple

from viewer.interaction.shot import Shot


class _Level(NamedTuple):
    samples: int
    """The most in a pixel. With one, splats are thinned out too."""
    shrink: float
    least_fps: float
    """The most that is asked of it before the next is tried: blur soon costs more than speed."""


_LEVELS = (
    *(_Level(16, 1, math.inf), _Level(2, 1, 45), _Level(1, 1, 30)),
    *(_Level(1, 1.5, 27), _Level(1, 2, 22), _Level(1, 3, 15), _Level(1, 4, 0)),
)
_HALVED, _ALIASED = 1, 2
_SLACK = 1.05
"""So that a view which just keeps up is left as it is."""
_HALVING_GAIN = 1.5
"""The most that two samples are faster than four."""
_WORTHWHILE = 1.1
"""A step down in resolution that is not this much faster is taken back: the time goes on geometry, not pixels."""


class Quality:
    def __init__(self, smooth_fps: float, rough_fps: float = math.inf) -> None:
        """Full quality holds down to `smooth_fps`. No lower level is asked for more than either rate."""
        self.level = 0
        rates = [smooth_fps, *(min(level.least_fps, smooth_fps, rough_fps) for level in _LEVELS[1:])]
        self._budgets = [_SLACK / fps if fps else math.inf for fps in rates]
        self._times: list[float] = []
        self._gains = {_HALVED: _HALVING_GAIN}
        """How much faster each level was found to be than the one that it took over from."""
        self._above: float | None = None
        self._futile_until = 0.0

    def note(self, seconds: float) -> None:
        """Takes the time of a frame at this level. The median of a few counts, so one hiccup changes nothing."""
        self._times.append(seconds)
        if len(self._times) < (2 if min(self._times) > 4 * self._budgets[0] else 4):
            return
        cost, self._times = sorted(self._times)[(len(self._times) - 1) // 2], []
        above, self._above = self._above, None
        if above is not None:
            self._gains[self.level] = above / cost
            if self.level > _ALIASED and above / cost < _WORTHWHILE:
                self.level, self._futile_until = self.level - 1, 1.5 * above
                return
        if cost > max(self._budgets[self.level], self._futile_until):
            is_far_off = not self.level and cost > _HALVING_GAIN * self._budgets[_HALVED]
            self.level, self._above = _ALIASED if is_far_off else self.level + 1, cost
        elif self.level and cost * self._gains[self.level] < 0.85 * self._budgets[self.level - 1]:
            self.level -= 1
        if cost < self._budgets[0]:
            self._futile_until = 0.0


def reduced(shot: Shot, level: int, least_shrink: float = 1) -> Shot:
    options, shrink = shot.options, max(_LEVELS[level].shrink, least_shrink)
    if level < _ALIASED and shrink == 1:
        return shot.having(samples=_LEVELS[level].samples) if options.samples > _LEVELS[level].samples else shot
    size = tuple(max(1, round(side / shrink)) for side in options.size)
    return shot.having(samples=1, draft=True, size=size, point_size=options.point_size / shrink)
