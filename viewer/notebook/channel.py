"""The line to every browser that shows one widget: their events in, and as many updates out as they keep up with."""

import json
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from viewer.interaction.events import Event
from viewer.interaction.view_model import ViewModel
from viewer.link import FPS, Link
from viewer.notebook.messages import Updates, event_of

Message = dict[str, Any]

_MOST_RATE = 8e6


class Channel:
    def __init__(self, send: Callable[[Message, list[bytes]], object]) -> None:
        self._send, self._thread = send, threading.current_thread()
        self._link = Link(_MOST_RATE, math.inf)
        self._updates, self._number, self._answered = Updates(self._link), 0, 0
        self._inbox: deque[tuple[Message, float]] = deque()
        self._watchers: set[str] = set()
        self._hears_during_cells = False
        """Whether messages come by a subshell. If not, they wait for the running cell to end."""

    @property
    def is_watched(self) -> bool:
        """Whether any copy of the widget is in sight."""
        return bool(self._watchers)

    def is_ready(self, now: float) -> bool:
        """Whether a frame begun now could be sent."""
        return self.is_watched and self._link.wait(now) < 1 / FPS

    def receive(self, batch: list[Message]) -> None:
        """From any thread."""
        self._hears_during_cells = threading.current_thread() is not self._thread
        self._inbox.extend((message, time.perf_counter()) for message in batch)

    def events(self) -> Iterator[Event]:
        while self._inbox:
            message, arrived = self._inbox.popleft()
            if message["kind"] == "answer":
                while self._answered < message["number"]:
                    self._answered += 1
                    self._link.answered(arrived)
            elif message["kind"] == "hidden":
                self._watchers.discard(message["id"])
            elif message["kind"] == "shown":
                self._watchers.add(message["id"])
                self._expect_no_answers()
                self._updates = Updates(self._link)
            else:
                yield event_of(message)

    def present(self, view: ViewModel, scale: float, now: float, is_in_cell: bool = False) -> float:
        """Returns the seconds until it has more to send. `scale` is the picture's pixels to one of the page's."""
        # Then nothing can be learnt of who is watching or what has arrived, so the rate last measured must do.
        if is_deaf := is_in_cell and not self._hears_during_cells:
            self._expect_no_answers()
            self._updates.repeat_overlay()
        elif not self.is_watched:
            return math.inf
        if wait := self._link.wait(now):
            return wait
        message, files = self._updates.next(view, now)
        if message:
            self._number += 1
            self._send(message | {"number": self._number, "scale": scale}, files)
            self._link.sent(sum(map(len, files)) + len(json.dumps(message)), time.perf_counter())
            if is_deaf:
                self._expect_no_answers()
        return self._updates.patience(now)

    def cell_ended(self) -> None:
        """Answers that have waited for it would make the link look slow."""
        if not self._hears_during_cells:
            self._expect_no_answers()

    def _expect_no_answers(self) -> None:
        self._link.forget()
        self._answered = self._number
