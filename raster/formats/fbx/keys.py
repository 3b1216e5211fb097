"""An animation curve's keys as stored: arrays from version 7000, and a list of letters and numbers before."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from raster.arrays import Array
from raster.formats.fbx.records import Record

CONSTANT, LINEAR, CUBIC = 0x2, 0x4, 0x8
HOLDS_NEXT = 0x100
TCB, USER, CLAMPED, TIME_INDEPENDENT, NO_OVERSHOOT = 0x200, 0x400, 0x1000, 0x2000, 0x4000
RIGHT_WEIGHTED, NEXT_WEIGHTED = 0x1000000, 0x2000000
WEIGHT_UNIT = 1e-4

_AUTOMATIC = CUBIC | TIME_INDEPENDENT | NO_OVERSHOOT
_OLD_TANGENTS = {"s": (2, 1), "b": (2, 1), "a": (0, 1), "p": (2, 2), "q": (2, 2), "t": (3, 0), "d": (1, 1)}
"""For each letter, how many numbers follow it, and then how many weightings."""
_OLD_WEIGHTS = {"n": 0, "c": 0, "r": RIGHT_WEIGHTED, "l": NEXT_WEIGHTED, "a": RIGHT_WEIGHTED | NEXT_WEIGHTED}

Beyond = tuple[str, float]
"""How a curve goes on past an end, and how many times: Constant, Repeat, Mirror, Add up, or Keep its slope."""


@dataclass(frozen=True)
class Keys:
    ticks: Array
    values: Array
    flags: Array
    tangents: Array
    """(keys, 4) float32: the slope after the key and before the next; then the bits of two 16-bit weights.
    Automatic tangents have their biases in place of slopes, and TCB ones have tension, continuity and bias."""
    before: Beyond
    after: Beyond


def read_keys(curve: Record) -> Keys | None:
    """From an AnimationCurve or a take's Channel. None if it has no keys."""
    ticks, values, flags, tangents = _listed(curve["Key"]) if curve["Key"] else _in_arrays(curve)
    if not (np.isfinite(values).all() and np.isfinite(ticks).all()):
        raise curve.error("a key is not finite")
    ends = _beyond(curve["Pre-Extrapolation"]), _beyond(curve["Post-Extrapolation"])
    return Keys(ticks, values, flags, tangents, *ends) if len(ticks) else None


def _in_arrays(curve: Record) -> tuple[Array, Array, Array, Array]:
    """Flags and tangents come in runs."""
    ticks, values = curve["KeyTime"].array(), (curve["KeyValueFloat"] or curve["KeyValueDouble"]).array()
    flags, tangents = curve["KeyAttrFlags"].array(), curve["KeyAttrDataFloat"].rows(4)
    runs = curve["KeyAttrRefCount"].array()
    # From version 7200, the text form gives the floats' bits as integers.
    if not curve.tree.is_binary and curve.tree.version >= 7200 and (tangents == tangents.round()).all():
        tangents = tangents.astype(np.int64).astype(np.uint32).view(np.float32)
    if not len(runs):
        flags, tangents, runs = np.array([LINEAR]), np.zeros((1, 4)), np.ones(1)
    if len(ticks) != len(values) or not len(flags) == len(tangents) == len(runs):
        raise curve.error("a curve's lists differ in length")
    run = np.searchsorted(np.cumsum(runs[:-1]), np.arange(len(ticks)), side="right")
    return ticks, values, flags[run].astype(np.int64), tangents[run].astype(np.float32)


def _listed(record: Record) -> tuple[Array, Array, Array, Array]:
    items = iter(record.array(letters=True).tolist())
    try:
        table = np.array([(tick, next(items), *_old_tangents(items)) for tick in items]).reshape(-1, 6)
    except (StopIteration, KeyError, ValueError, OverflowError):
        raise record.error("a list of keys is damaged") from None
    tangents = np.zeros((len(table), 4), np.float32)
    tangents[:, :2], tangents.view(np.uint32)[:, 2] = table[:, 3:5], table[:, 5]
    return table[:, 0], table[:, 1], table[:, 2].astype(np.int64), tangents


def _old_tangents(items: Iterator[float]) -> tuple[int, float, float, int]:
    """Reads what follows a key's value, and gives its flags, two slopes and packed weights."""

    def letter() -> str:
        return chr(int(next(items)))

    flags = {"L": LINEAR, "C": CONSTANT, "U": CUBIC}[letter()]
    if flags != CUBIC:
        return flags | (HOLDS_NEXT if flags == CONSTANT and letter() == "n" else 0), 0, 0, 0
    count, weightings = _OLD_TANGENTS[mode := letter()]
    given, packed = [next(items) for _ in range(count)], 0
    flags, (right, following) = (CUBIC | USER, given) if mode in "sb" else (_AUTOMATIC, [0, 0])
    for _ in range(weightings):
        flags |= (weighted := _OLD_WEIGHTS[letter()])
        for flag, shift in ((RIGHT_WEIGHTED, 0), (NEXT_WEIGHTED, 16)):
            if weighted & flag:
                packed |= (round(next(items) / WEIGHT_UNIT) & 0xFFFF) << shift
    return flags, right, following, packed


def _beyond(record: Record) -> Beyond:
    if not record or not len(code := record["Type"].array(letters=True)):
        return "C", 0
    repeats = record["Repetition"].number(default=-1)
    return next((mode for mode in "RMAK" if ord(mode) == code[0]), "C"), repeats if repeats >= 0 else np.inf
