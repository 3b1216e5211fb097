"""What the viewer tells the user, and the one question that it asks."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "good", "warning", "error"]

COMPILING = "Compiling for this machine, only this once"

_SECONDS: dict[Tone, float] = {"plain": 1.8, "good": 5.0, "warning": 8.0, "error": 10.0}
_FADE = 0.3


@dataclass(frozen=True)
class Message:
    text: str
    tone: Tone
    until: float


class Notices:
    def __init__(self) -> None:
        self.now = 0.0
        self.messages: deque[Message] = deque(maxlen=4)
        self.standing: str | None = None
        """An error that shows until its cause is gone: the open file no longer parses."""
        self.heard: list[str] = []
        """Warnings, which any thread may add."""

    def say(self, text: str, tone: Tone = "plain") -> None:
        """A plain message replaces the last plain one, so that a run of keys leaves no pile."""
        for old in [old for old in self.messages if old.text == text or old.tone == tone == "plain"]:
            self.messages.remove(old)
        self.messages.append(Message(text, tone, self.now + _SECONDS[tone]))

    def advance(self, now: float) -> None:
        self.now = now
        while self.heard:
            self.say(self.heard.pop(0), "warning")
        for old in [old for old in self.messages if old.until <= now]:
            self.messages.remove(old)

    def opacity(self, message: Message) -> float:
        return min(1.0, (message.until - self.now) / _FADE)


Answer = Literal["save", "discard", "cancel"]

# Not S and D, which a hand may be flying with when a reload asks.
ANSWER_KEYS: dict[str, Answer] = {"enter": "save", "y": "save", "n": "discard", "esc": "cancel"}


@dataclass(frozen=True)
class Prompt:
    """Save first, go on without saving, or stay?"""

    question: str
    proceed: Callable[[], object]
