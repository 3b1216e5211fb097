import random

import pytest

from viewer.interaction.events import KeyDown
from viewer.terminal.capabilities import queries, understood
from viewer.terminal.decoding import Decoder, Mouse, Paste, Reply


def key(name, *held, typed=""):
    return KeyDown(name, frozenset(held), typed)


MEANINGS = {
    b"w": key("w", typed="w"),
    b"W": key("w", "shift", typed="W"),
    b"<": key("<", typed="<"),
    "é".encode(): key("é", typed="é"),
    b" ": key("space", typed=" "),
    b"\x11": key("q", "ctrl"),
    b"\r": key("enter"),
    b"\x7f": key("backspace"),
    b"\x1bx": key("x", "alt", typed="x"),
    b"\x1b[A": key("up"),
    b"\x1bOD": key("left"),
    b"\x1b[1;5C": key("right", "ctrl"),
    b"\x1bOQ": key("f2"),
    b"\x1b[[B": key("f2"),
    b"\x1b[24;2~": key("f12", "shift"),
    b"\x1b[1~": key("home"),
    b"\x1b[115;5u": key("s", "ctrl", typed="s"),
    b"\x1b[<16;3;4M": Mouse("mouse1", "press", (2, 3), frozenset({"ctrl"})),
    b"\x1b[<2;300;4m": Mouse("mouse3", "release", (299, 3), frozenset()),
    b"\x1b[<35;1;1M": Mouse(None, "move", (0, 0), frozenset()),
    b"\x1b[<65;1;1M": Mouse(None, "wheel down", (0, 0), frozenset()),
    b"\x1b[M#qq": Mouse(None, "release", (80, 80), frozenset()),
    b"\x1b[200~q\x11\x1b[A\x1b[201~": Paste("q\x11\x1b[A"),
    b"\x1b[0n": Reply("[0n"),
    b"\x1b_Gi=1;OK\x1b\\": Reply("_Gi=1;OK\x1b\\"),
}


@pytest.mark.parametrize("piece", [1, 3, 1000])
def test_sequences_mean_the_same_however_they_are_split(piece):
    decoder, data = Decoder(), b"".join(MEANINGS)
    found = [each for at in range(0, len(data), piece) for each in decoder.feed(data[at : at + piece], 0)]
    assert found == list(MEANINGS.values())


def test_a_lone_escape_is_the_key_after_a_moment():
    decoder = Decoder()
    assert decoder.feed(b"\x1b", 0) == decoder.feed(b"", 0.01) == []
    assert decoder.feed(b"", decoder.deadline) == [key("esc")]
    assert decoder.deadline == float("inf")


def test_noise_is_survived():
    decoder, chance = Decoder(), random.Random(1)
    for now in range(0, 6000, 2):
        decoder.feed(bytes(chance.choices(b"\x1b\x1b\x1b[[[OP_]<;;0129~MmuA\\\x07\xff\x00", k=12)), now)
        decoder.feed(b"", now + 1.5)
        assert decoder.feed(b"w", now + 1.5)[-1].key == "w"


@pytest.mark.parametrize(
    ("replies", "environment", "graphics"),
    [
        ([], {}, "blocks256"),
        (["[?1;2c"], {"COLORTERM": "truecolor"}, "blocks"),
        (["P1$r0;48:2::1:2:3m\x1b\\", "[?62c"], {}, "blocks"),
        (["P1$r0;48;5;16m\x1b\\", "[?62c"], {}, "blocks256"),
        (["[6;13;6t", "[?63;4;22c"], {}, "sixel"),
        (["[?63;4;22c"], {}, "blocks256"),
        (["[6;13;6t", "[?1;0;16S", "[?63;4c"], {}, "blocks256"),
        (["_Gi=1;OK\x1b\\", "[6;13;6t", "[?62;4c"], {}, "kitty"),
        (["_Gi=1;ENOTSUPPORTED\x1b\\", "[?62c"], {}, "blocks256"),
        (["P>|WezTerm 2024\x1b\\", "_Gi=1;OK\x1b\\", "[?62c"], {}, "iterm2"),
        (["[?62c"], {"LC_TERMINAL": "iTerm2"}, "iterm2"),
        (["P>|tmux 3.5\x1b\\", "[6;13;6t", "[?1;2;4c"], {"LC_TERMINAL": "iTerm2"}, "blocks"),
        (["[?1;2;4c"], {"TERM": "tmux-256color", "ZOETROPE_GRAPHICS": "Sixel"}, "sixel"),
    ],
)
def test_the_best_graphics_that_a_terminal_reports_are_chosen(replies, environment, graphics):
    assert understood(replies, environment, None).graphics == graphics


def test_tmux_is_asked_nothing_that_would_become_its_title():
    assert b"\x1b_" in queries({}) and b"\x1b_" not in queries({"TERM": "tmux-256color"})
