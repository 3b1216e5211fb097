"""Writing a terminal's codes in a kernel. Each function writes at `out[end]`, and returns the new end."""

from raster.jit.kernel import device
from raster.jit.types import U8

_ESCAPE, _BRACKET, _SEMICOLON, _RETURN, _LINE_FEED, _FORWARD, _STYLE, _ZERO = b"\x1b[;\r\nCm0"


@device
def put_number(out: U8, end: int, number: int) -> int:
    digits, rest = 1, number // 10
    while rest:
        digits, rest = digits + 1, rest // 10
    for place in range(digits):
        out[end + digits - 1 - place] = _ZERO + number % 10
        number //= 10
    return end + digits


@device
def put_move(out: U8, end: int, down: int, start: int, column: int) -> int:
    if down:
        out[end], start = _RETURN, 0
        for line in range(down):
            out[end + 1 + line] = _LINE_FEED
        end += 1 + down
    if column > start:
        out[end], out[end + 1] = _ESCAPE, _BRACKET
        end = put_number(out, end + 2, column - start) if column - start > 1 else end + 2
        out[end] = _FORWARD
        end += 1
    return end


@device
def put_colors(out: U8, end: int, pen: int, sets_pen: bool, paper: int, sets_paper: bool, is_indexed: int) -> int:
    if not (sets_pen or sets_paper):
        return end
    out[end], out[end + 1] = _ESCAPE, _BRACKET
    end += 2
    for layer, color, is_set in ((38, pen, sets_pen), (48, paper, sets_paper)):
        indexed = (layer, 5, 16 + (color >> 24), -1, -1)
        for number in indexed if is_indexed else (layer, 2, color & 0xFF, color >> 8 & 0xFF, color >> 16):
            if is_set and number != -1:
                end = put_number(out, end, number) + 1
                out[end - 1] = _SEMICOLON
    out[end - 1] = _STYLE
    return end


@device
def put_glyph(out: U8, end: int, code: int) -> int:
    """As UTF-8."""
    if code < 0x80:
        out[end] = code
        return end + 1
    out[end], out[end + 1], out[end + 2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F, 0x80 | code & 0x3F
    return end + 3
