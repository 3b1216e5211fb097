"""The classic mistakes of a first rasterizer, found by undoing each one and seeing whether the difference goes."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from raster import srgb
from raster.arrays import Array

_TURNS: dict[str, Callable[[Array], Array]] = {
    "": lambda picture: picture,
    "flipped top to bottom (row 0 is the top, and screen y runs down)": lambda picture: picture[::-1],
    "mirrored left to right (check the order of the camera's cross product)": lambda picture: picture[:, ::-1],
    "flipped and mirrored, which is a half turn": lambda picture: picture[::-1, ::-1],
    "transposed (x and y are swapped: a pixel's index is y * width + x)": lambda picture: picture.swapaxes(0, 1),
    "turned a quarter clockwise": np.rot90,
    "turned a quarter counter-clockwise": lambda picture: np.rot90(picture, -1),
}
_SHIFTS = sorted(itertools.product(range(-2, 3), repeat=2), key=lambda shift: abs(shift[0]) + abs(shift[1]))
_ORDERS = list(itertools.permutations(range(3)))
_PROBES = 1500
"""Every combination is tried on this many differing pixels and as many others, and only the best on the whole."""
_MOST = 0.8
"""A cause is named if it accounts for this share of the differing pixels."""


class _Mistake(NamedTuple):
    turn: str
    shift: tuple[int, int]
    """Right and down."""
    order: tuple[int, ...]
    """Where the red, green and blue ended up."""

    def undone(self, picture: Array, rows: Array, columns: Array) -> Array:
        """What the picture would hold at these places without the mistake."""
        height, width, channels = picture.shape
        moved = np.clip(rows + self.shift[1], 0, height - 1), np.clip(columns + self.shift[0], 0, width - 1)
        pixels: Array = _TURNS[self.turn](picture)[moved][..., [*self.order, *range(3, channels)]]
        return pixels

    def names(self) -> list[str]:
        names = [self.turn] if self.turn else []
        ways = zip(self.shift, (("right", "left"), ("down", "up")), strict=True)
        if moves := [f"{abs(by)} pixel{'s' * (abs(by) > 1)} {way[by < 0]}" for by, way in ways if by]:
            names.append(f"shifted by {' and '.join(moves)}")
        if self.order != _ORDERS[0]:
            names.append(
                f"channels swapped: they are in the order {''.join('RGB'[at] for at in np.argsort(self.order))}"
            )
        return names


def gaps(mine: Array, reference: Array) -> Array:
    """(..., channels) → (...): the greatest difference in a channel."""
    apart = np.maximum(mine, reference) - np.minimum(mine, reference)
    # Channel by channel: numpy is slow to reduce along a short last axis.
    greatest: Array = np.maximum.reduce(list(np.moveaxis(apart, -1, 0)))
    return greatest


def differing(mine: Array, reference: Array, tolerance: int) -> Array:
    return gaps(mine, reference) > tolerance


def find_causes(mine: Array, reference: Array, tolerance: int, allowed: int) -> list[str]:
    """What explains the difference, or else what kind of difference it is."""
    wrong = differing(mine, reference, tolerance)
    repainted, causes = _without_background(mine, reference, tolerance)
    # A background in another colour hides other mistakes, unless swapped channels are why it is another colour.
    attempts = [_attempt(mine, reference, tolerance, [])]
    if causes:
        attempts.append(_attempt(repainted, reference, tolerance, causes))
    left, causes, mended = min(attempts, key=lambda attempt: (max(attempt[0], allowed), len(attempt[1])))
    if left <= allowed:
        return causes
    rest = _kind_of_difference(mended, reference, tolerance)
    if not causes:
        return [rest]
    return [*causes, f"with that undone, {left:,} of the {np.count_nonzero(wrong):,} pixels still differ: {rest}"]


def _attempt(mine: Array, reference: Array, tolerance: int, causes: list[str]) -> tuple[int, list[str], Array]:
    """How many pixels differ once the likeliest mistake is undone, the causes so far, and the mended picture."""
    wrong = differing(mine, reference, tolerance)
    before = int(np.count_nonzero(wrong))
    if before:
        mistake = _likeliest(mine, reference, wrong, tolerance)
        rows, columns = np.ogrid[: wrong.shape[0], : wrong.shape[1]]
        mended = mistake.undone(mine, rows, columns)
        # What was shifted out of the picture cannot be judged.
        lost = ((rows + mistake.shift[1]) // rows.size != 0) | ((columns + mistake.shift[0]) // columns.size != 0)
        mended[lost] = reference[lost]
        left = int(np.count_nonzero(differing(mended, reference, tolerance)))
        if left <= (1 - _MOST) * np.count_nonzero(wrong & ~lost) and (wrong & ~lost).any():
            return left, causes + mistake.names(), mended
    return before, causes, mine


def _likeliest(mine: Array, reference: Array, wrong: Array, tolerance: int) -> _Mistake:
    random = np.random.default_rng(0)
    places = np.concatenate([random.choice(np.flatnonzero(wrong), _PROBES), random.integers(wrong.size, size=_PROBES)])
    rows, columns = np.unravel_index(places, wrong.shape)
    expected, misses = reference[rows, columns], {}
    for turn, shift in itertools.product(_TURNS, _SHIFTS):
        if _TURNS[turn](mine).shape == reference.shape:
            found = _Mistake(turn, shift, _ORDERS[0]).undone(mine, rows, columns)
            for order in _ORDERS:
                missed = differing(found[:, order], expected[:, :3], tolerance)
                misses[_Mistake(turn, shift, order)] = int(np.count_nonzero(missed))
    # Of those that do equally well, as in a symmetric or grey picture, the simplest.
    return min(misses, key=lambda mistake: (misses[mistake], len(mistake.names())))


def _background(picture: Array) -> Array:
    """The commonest colour round the border."""
    border = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    colors, counts = np.unique(border, axis=0, return_counts=True)
    commonest: Array = colors[counts.argmax()]
    return commonest


def _without_background(mine: Array, reference: Array, tolerance: int) -> tuple[Array, list[str]]:
    own, expected = _background(mine), _background(reference)
    plain = [~differing(picture, color, 0) for picture, color in ((mine, own), (reference, expected))]
    if not differing(own, expected, tolerance) or min(part.mean() for part in plain) < 0.02:
        return mine, []
    cause = f"the background is {tuple(own.tolist())}, and the reference's is {tuple(expected.tolist())}"
    return np.where(plain[0][..., None], expected, mine), [cause]


def _kind_of_difference(mine: Array, reference: Array, tolerance: int) -> str:
    wrong, background = differing(mine, reference, tolerance), _background(reference)
    drawn, expected = (differing(picture, background, tolerance) for picture in (mine, reference))
    found, wanted = mine[wrong][:, :3], reference[wrong][:, :3]
    if not drawn.any():
        return "nothing is drawn (check the camera, the test for vertices behind the view plane, and the cleared depth)"
    for curve, name in ((srgb.from_linear, "brighter"), (srgb.to_linear, "darker")):
        table = np.round(curve(np.arange(256) / 255) * 255).astype(np.uint8)
        if differing(found, table[wanted], tolerance + 2).mean() < 1 - _MOST and gaps(found, wanted).mean() > 12:
            return f"the colours are {name} by a gamma curve, as from an sRGB step that only one picture has"
    if (~drawn[wrong]).mean() > _MOST:
        return "the background shows where the reference has a surface (missing or culled triangles, or cracks)"
    if (~expected[wrong]).mean() > _MOST:
        return "there is a surface where the reference has background (a triangle that should be skipped or clipped)"
    if _between_neighbours(found, reference, wrong, tolerance).mean() > _MOST:
        return (
            "the differences lie along edges, as from a shift of under a pixel "
            "(sampling at x + 0.5 instead of x, rounded vertices, another fill rule, or anti-aliasing)"
        )
    if np.count_nonzero(drawn != expected) < 0.02 * np.count_nonzero(expected):
        return (
            "the outline is right and the colours inside are not (check the depth test, the normals and the lighting)"
        )
    return "the outline differs (check the camera, the order of the matrices and the divide by w)"


def _between_neighbours(found: Array, reference: Array, wrong: Array, tolerance: int) -> Array:
    """(k,): whether each wrong pixel is within the range of the reference's 3×3 pixels round it."""
    rows, columns = np.nonzero(wrong)
    around = [_Mistake("", shift, _ORDERS[0]) for shift in itertools.product((-1, 0, 1), repeat=2)]
    near = [neighbour.undone(reference, rows, columns)[:, :3] for neighbour in around]
    return ~differing(found, np.clip(found, np.minimum.reduce(near), np.maximum.reduce(near)), tolerance)
