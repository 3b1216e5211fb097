"""How fast a terminal or a browser can be fed.

Buffers on the way, SSH's above all, swallow megabytes without blocking, and the view would lag by as much. So each
update is answered, and the time that the answer takes, beyond the shortest seen, is the length of the queue.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from viewer.interaction.view_model import ViewModel
from viewer.settings import Settings

FPS = 32
"""A little over 30, since every wake is a little late."""
_FIRST_RATE, _LEAST_RATE = 400_000, 2_000
_LEAST_FRAME = 4_000
"""Bytes. On a link too slow for frames of this size, there are fewer frames rather than worse ones."""
_STILL_SECONDS = 0.15
"""The share of the link's time that one piece of a sharp picture may take."""
_SHORT_QUEUE, _LONG_QUEUE = 0.04, 0.1
"""Seconds. Below the first the rate rises, and above the second it falls and nothing more is sent."""
_LOST = 10.0
_LONE_UPDATES = 5
"""The first few go one at a time, since a round trip can be timed only on an empty link."""
_PASSES_APART = 4
"""A picture that is being refined is sent again when it has had this many times the passes."""


def paced(settings: Settings) -> Settings:
    """So that no frame is drawn only to be dropped, and no detail is given up for more frames than are sent."""
    rates: dict[str, Any] = {name: min(getattr(settings.window, name), FPS) for name in ("max_fps", "smooth_fps")}
    return replace(settings, window=replace(settings.window, **rates))


def thinned(view: ViewModel, before: ViewModel | None) -> ViewModel:
    """Keeps the picture before in place of one that is only a little more refined, since each costs a whole image."""
    new, old = view.picture, before and before.picture
    if not (new and old) or new.shot is not old.shot or new.is_converged:
        return view
    return view._replace(picture=old) if old.passes < new.passes < _PASSES_APART * max(old.passes, 1) else view


@dataclass(frozen=True)
class _Update:
    sent: float
    size: int
    is_probe: bool
    """Whether it is small and had the link to itself, so that its answer takes little more than a round trip."""


class Link:
    def __init__(self, most_rate: float, round_trip: float) -> None:
        self.rate = min(_FIRST_RATE, most_rate)
        """Bytes a second."""
        self._most_rate, self._round_trip = most_rate, round_trip
        self._unanswered: deque[_Update] = deque()
        self._next = self._next_at_most_rate = self._answered = self._slowed = -math.inf
        self._answers = 0
        self._probes: deque[float] = deque(maxlen=_LONE_UPDATES)

    def budget(self, is_moving: bool, drawn_in: float = 0) -> float:
        """Bytes for one update. Frames that are slow to draw are few, so each may have more."""
        seconds = min(max(0.95 / FPS, 0.8 * drawn_in), _LONG_QUEUE) if is_moving else _STILL_SECONDS
        return max(self.rate * seconds, _LEAST_FRAME)

    def shrink_for(self, pixels: int, bytes_per_pixel: float) -> int:
        """How many times smaller a moving picture may as well be drawn, since no more of it could be sent."""
        return min(max(math.isqrt(int(pixels * bytes_per_pixel / self.budget(is_moving=True))), 1), 3)

    def wait(self, now: float) -> float:
        """Seconds until the next update may go, unless an answer comes first."""
        overdue = self._round_trip + _LONG_QUEUE if self._answers >= _LONE_UPDATES else 0
        if self._unanswered and (age := now - self._unanswered[0].sent) >= overdue:
            if age < _LOST:
                return _LOST - age
            self._unanswered.popleft()
        return max(self._next - now, 0.0)

    def sent(self, size: int, now: float) -> None:
        self._unanswered.append(_Update(now, size, not self._unanswered and size < _LEAST_FRAME / 4))
        # A late update lets the next come sooner, so that the mean rate holds.
        self._next = max(self._next, now - 1 / FPS) + size / self.rate
        self._next_at_most_rate = max(self._next_at_most_rate, now - 1 / FPS) + size / self._most_rate

    def forget(self) -> None:
        self._unanswered.clear()

    def answered(self, now: float) -> None:
        if not self._unanswered:
            return
        update = self._unanswered.popleft()
        self._round_trip = min(self._round_trip, now - update.sent)
        if update.is_probe:
            self._probes.append(now - update.sent)
            # The route may have grown longer, which would otherwise pass for a queue for ever.
            if len(self._probes) == _LONE_UPDATES and min(self._probes) > self._round_trip + _SHORT_QUEUE:
                self._round_trip = min(self._probes)
        queue = now - update.sent - self._round_trip
        carrying = min(queue, now - self._answered)
        self._answered, self._answers = now, self._answers + 1
        if not self._unanswered:
            self._next = min(self._next, self._next_at_most_rate)  # the link is empty, whatever its rate was thought
        if update.size < _LEAST_FRAME / 4:
            return
        if queue > _LONG_QUEUE and update.size < self.rate * carrying:
            # By half at most, and once for one queue, since a busy machine at either end delays answers too.
            if update.sent >= self._slowed:
                self.rate, self._slowed = max(0.85 * update.size / carrying, self.rate / 2, _LEAST_RATE), now
        elif queue < _SHORT_QUEUE + 0.8 * update.size / self.rate:
            # By more when this update went much faster than the rate allows for.
            proven = 0.5 * update.size / max(queue, _SHORT_QUEUE / 4)
            self.rate = min(max(1.03 * self.rate, min(proven, 2 * self.rate)), self._most_rate)
