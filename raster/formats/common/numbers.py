"""Reading one number from text, inside a kernel. Every text format but the courses' is read with this."""

import numpy as np

from raster.arrays import Array, frozen
from raster.jit.kernel import device

# What a byte means to a scanner. A number ends at any class from SPACE up.
OTHER, POINT, SPACE, NEWLINE, SLASH, COMMENT = range(6)

BACKSLASH = 92
"""Continues a line, and so ends a number too."""

_LARGEST_POWER = 308
POWERS = frozen(np.array([float(f"1e{power}") for power in range(_LARGEST_POWER + 1)]))

_FULL = 10**17
"""A mantissa this large takes no more digits: they are past a float64's precision, and would overflow an int64."""
_NAN, _INF = (int.from_bytes(word) for word in (b"nan", b"inf"))
_LOWER_CASE = 32


def byte_classes(spaces: bytes = b"", points: bytes = b".,", slashes: bytes = b"", comments: bytes = b"#") -> Array:
    """(256,) the class of each byte. By default a comma is a decimal mark, as exporters in some countries write it."""
    classes = np.full(256, OTHER, np.uint8)
    groups = {POINT: points, SPACE: b" \t\v\f\0\x1a" + spaces, NEWLINE: b"\r\n", SLASH: slashes, COMMENT: comments}
    for kind, members in groups.items():
        classes[list(members)] = kind
    return frozen(classes)


@device
def peek(text: Array, at: int, end: int) -> int:
    """The byte at `at`, or a line feed past the end."""
    return np.int64(text[np.uint64(at)]) if at < end else 10  # type: ignore[return-value]


@device
def read_number(text: Array, start: int, end: int, classes: Array, powers: Array) -> tuple[float, int]:
    """The number at `start` and the position after it, which is `start` again if the word there is no number."""
    at, byte = start, peek(text, start, end)
    sign = -1.0 if byte == 45 else 1.0
    if byte == 45 or byte == 43:
        at += 1
    first, mantissa, exponent, fraction = at, 0, 0, 0
    while True:
        byte = peek(text, at, end)
        if 48 <= byte <= 57:
            if mantissa < _FULL:
                mantissa, exponent = 10 * mantissa + byte - 48, exponent - fraction
            else:
                exponent += 1 - fraction
        elif classes[byte] == POINT and not fraction:
            fraction = 1
        else:
            break
        at += 1
    # Windows' C library prints 1.#INF and -1.#IND where others print inf and nan.
    if at - first == fraction or (byte == 35 and fraction and at == first + 2 and peek(text, at + 1, end) > 64):
        return np.nan, _past_non_finite(text, start, at, end, classes)
    if byte | _LOWER_CASE == 101:
        power, at = _read_exponent(text, at, end)
        exponent += power
    if classes[peek(text, at, end)] < SPACE and peek(text, at, end) != BACKSLASH:
        return 0.0, start
    if exponent < 0:
        return (sign * mantissa / powers[-exponent] if exponent >= -_LARGEST_POWER else 0.0), at
    return sign * mantissa * powers[min(exponent, _LARGEST_POWER)] * (1.0 if exponent <= _LARGEST_POWER else 10.0), at


@device
def _read_exponent(text: Array, start: int, end: int) -> tuple[int, int]:
    byte = peek(text, start + 1, end)
    first = at = start + (2 if byte == 45 or byte == 43 else 1)
    power = 0
    while 48 <= peek(text, at, end) <= 57:
        power = min(10 * power + peek(text, at, end) - 48, 9999)
        at += 1
    return -power if byte == 45 else power, at if at > first else start


@device
def _past_non_finite(text: Array, start: int, at: int, end: int, classes: Array) -> int:
    """The end of nan, nan(ind), inf, infinity or #IND at `at`; `start` for any other word."""
    word = (peek(text, at, end) << 16 | peek(text, at + 1, end) << 8 | peek(text, at + 2, end)) | 0x202020
    if word in (_NAN, _INF) and (peek(text, at + 3, end) < 48 or peek(text, at + 7, end) == 121):
        at += 3
    elif at == start or peek(text, at, end) != 35:
        return start
    else:
        at += 1
    while classes[peek(text, at, end)] < SPACE:
        at += 1
    return at
