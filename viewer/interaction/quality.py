"""How much detail a moving view can afford: first anti-aliasing goes, then resolution."""

import math

from viewer.interaction.shot import Shot

_SHRINKS = (1, 1, 1.5, 2, 3, 4)
"""How many times smaller each level is drawn. All but the first take one sample a pixel, and thin out splats."""
_LEAST_FPS = (math.inf, 30, 27, 22, 15, 0)
"""The most that is asked of each level before the next is tried: blur soon costs more than speed."""
_WORTHWHILE = 1.1
"""A step down in resolution that is not this much faster is taken back: the time goes on geometry, not pixels."""


class Quality:
    def __init__(self, smooth_fps: float) -> None:
        self.level = 0
        self._budgets = [1 / min(fps, smooth_fps) if fps and smooth_fps else math.inf for fps in _LEAST_FPS]
        self._times: list[float] = []
        self._gains: dict[int, float] = {}
        """How much faster each level was found to be than the one above it."""
        self._above: float | None = None
        self._futile_until = 0.0

    def reduced(self, shot: Shot, least_shrink: float = 1) -> Shot:
        shrink = max(_SHRINKS[self.level], least_shrink)
        if not self.level and shrink == 1:
            return shot
        size = tuple(max(1, round(side / shrink)) for side in shot.options.size)
        return shot.having(samples=1, draft=True, size=size, point_size=shot.options.point_size / shrink)

    def note(self, seconds: float) -> None:
        """Takes the time of a frame at this level. The median of a few counts, so one hiccup changes nothing."""
        self._times.append(seconds)
        if len(self._times) < (2 if min(self._times) > 4 * self._budgets[0] else 4):
            return
        cost, self._times = sorted(self._times)[(len(self._times) - 1) // 2], []
        above, self._above = self._above, None
        if above is not None:
            self._gains[self.level] = above / cost
            if self.level > 1 and above / cost < _WORTHWHILE:
                self.level, self._futile_until = self.level - 1, 1.5 * above
                return
        if cost > max(self._budgets[self.level], self._futile_until):
            self.level, self._above = self.level + 1, cost
        elif self.level and cost * self._gains[self.level] < 0.85 * self._budgets[self.level - 1]:
            self.level -= 1
        if cost < self._budgets[0]:
            self._futile_until = 0.0
