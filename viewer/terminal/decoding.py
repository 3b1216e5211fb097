"""From the bytes that a terminal sends to keys, mouse reports and its replies. xterm's ctlseqs describes them."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

from viewer.interaction.events import KeyDown, Point


@dataclass(frozen=True)
class Mouse:
    button: str | None
    """None for a move, and for a release in the old encoding, which does not say which."""
    gesture: str
    """ "press", "release", "move", "wheel up" or "wheel down"."""
    place: Point
    """The cell, or the pixel if those were asked for, from 0."""
    modifiers: frozenset[str]


@dataclass(frozen=True)
class Paste:
    text: str


@dataclass(frozen=True)
class Reply:
    """Any other sequence, without its first byte."""

    text: str


Input = KeyDown | Mouse | Paste | Reply

_SEQUENCE = re.compile(
    r"""\x1b\[200~(?P<paste>.*?)\x1b\[201~
    | \x1b\[M(?P<old_mouse>...)
    | \x1b\[<(?P<mouse>\d{1,3};-?\d{1,6};-?\d{1,6}[Mm])
    | \x1b(?P<control>\[\[[A-E] | \[(?!200~|M|\[)[0-?]*[ -/]*[@-~] | O\d?[@-~] | [P_\]].*?(?:\x1b\\|\x07))
    | (?P<key>\x1b[^\[OP_\]\x1b] | \x1b(?=\x1b) | [^\x1b])""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_UNFINISHED = re.compile(r"\x1b(\[200~.*|\[M.{0,2}|\[\[|\[[0-?]*[ -/]*|O\d?|[P_\]].*)?", re.DOTALL)
_BY_LETTER = dict(
    zip("ABCDHFPQRS", ("up", "down", "right", "left", "home", "end", "f1", "f2", "f3", "f4"), strict=True)
)
_BY_NUMBER = dict(enumerate(("home", "insert", "delete", "end", "pageup", "pagedown", "home", "end"), 1)) | {
    code: f"f{n}" for n, code in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28), 1)
}
_CONTROLS = {"\x1b": "esc", "\t": "tab", "\r": "enter", "\n": "enter", " ": "space"} | dict.fromkeys(
    "\x7f\b", "backspace"
)
_ESCAPE_WAIT, _SEQUENCE_WAIT = 0.05, 1.0
"""Seconds. The Esc key sends the byte that starts every sequence, and a slow link may split one."""


class Decoder:
    def __init__(self) -> None:
        self._utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._held = ""
        self.deadline = float("inf")
        """When `feed` should be called even with no new bytes."""

    def feed(self, data: bytes, now: float) -> list[Input]:
        text, at, found = self._held + self._utf8.decode(data), 0, list[Input]()
        while at < len(text):
            if match := _SEQUENCE.match(text, at):
                found += _meaning(match)
                at = match.end()
            elif _UNFINISHED.fullmatch(text, at):
                break
            else:
                at += 2
        self._held = text[at:]
        if self._held and not data and now >= self.deadline:
            found += [_key(self._held)] if len(self._held) <= 2 else []
            self._held = ""
        if data or not self._held:
            self.deadline = now + {0: float("inf"), 1: _ESCAPE_WAIT}.get(len(self._held), _SEQUENCE_WAIT)
        return found


def _meaning(match: re.Match[str]) -> Iterator[Input]:
    text = match[match.lastgroup or 0]
    if match.lastgroup == "paste":
        yield Paste(text)
    elif match.lastgroup == "key":
        yield _key(text)
    elif match.lastgroup == "control":
        yield _function_key(text) or Reply(text)
    elif match.lastgroup == "mouse":
        code, x, y = map(int, text[:-1].split(";"))
        yield from _mouse(code, x, y, text[-1] == "m")
    else:
        code, x, y = ((ord(letter) & 0xFF) - 32 for letter in text)
        yield from _mouse(code, x, y, code & 0x63 == 3)


def _mouse(code: int, x: int, y: int, is_release: bool) -> Iterator[Mouse]:
    modifiers = frozenset(name for name, bit in {"shift": 4, "alt": 8, "ctrl": 16}.items() if code & bit)
    button, place = code & ~0x3C, (x - 1, y - 1)
    if code & 32 and button < 4:
        yield Mouse(None, "move", place, modifiers)
    elif button in (64, 65):
        yield Mouse(None, "wheel up" if button == 64 else "wheel down", place, modifiers)
    elif 0 <= button < 4:
        yield Mouse(
            f"mouse{button + 1}" if button < 3 else None, "release" if is_release else "press", place, modifiers
        )


def _key(text: str, held: frozenset[str] = frozenset()) -> KeyDown:
    """One character, with an escape before it if Alt was down."""
    letter, held = text[-1], held | ({"alt"} if len(text) > 1 else set())
    if letter in _CONTROLS:
        return KeyDown(_CONTROLS[letter], held, " " * (letter == " "))
    if letter < " ":
        return KeyDown(chr(ord(letter) + 64).lower(), held | {"ctrl"})
    return KeyDown(letter.lower(), held | ({"shift"} if letter.isupper() else set()), letter * letter.isprintable())


def _function_key(text: str) -> KeyDown | None:
    if text.startswith("[["):  # Linux's console
        return KeyDown(f"f{ord(text[2]) - ord('@')}")
    if text == "[Z":
        return KeyDown("tab", frozenset({"shift"}))
    if not (match := re.fullmatch(r"[\[O](\d{0,7})(?:;(\d{1,3}))?([A-Zu~])", text)):
        return None
    number, bits = int(match[1] or 1), int(match[2] or 1) - 1
    held = frozenset(name for name, bit in {"shift": 1, "alt": 2, "ctrl": 4}.items() if bits & bit)
    if match[3] == "u":
        return _key(chr(number), held) if number < 0xD800 else None
    name = _BY_NUMBER.get(number) if match[3] == "~" else _BY_LETTER.get(match[3])
    return KeyDown(name, held) if name else None
