"""The classic mistakes of a first rasterizer, found by undoing each one and seeing whether the difference goes."""

import itertools
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.course.symptoms import MIRRORS, MOST, background_of, differing, symptom, tone_change

_TURNS: dict[str, Callable[[Array], Array]] = {
    "": lambda picture: picture,
    **{name: itemgetter(mirror) for name, mirror in MIRRORS.items()},
    "transposed (x and y are swapped: a pixel's index is y * width + x)": lambda picture: picture.swapaxes(0, 1),
    "turned a quarter clockwise": np.rot90,
    "turned a quarter counter-clockwise": lambda picture: np.rot90(picture, -1),
}
_SHIFTS = sorted(itertools.product(range(-2, 3), range(-2, 3)), key=lambda shift: abs(shift[0]) + abs(shift[1]))
_ORDERS = list(itertools.permutations(range(3)))
_PROBES = 1500
"""Every combination is tried on this many differing pixels and as many others, and only the best on the whole."""


class _Mistake(NamedTuple):
    turn: str
    shift: tuple[int, int]
    """Right and down, after the turn."""
    order: tuple[int, ...]
    """Where the red, green and blue ended up."""

    def undone(self, picture: Array, rows: Array, columns: Array) -> tuple[Array, Array]:
        """What the picture would hold at these places without the mistake, and which of them were shifted out of it."""
        height, width, channels = picture.shape
        turned = (_TURNS[self.turn](np.broadcast_to(at, (height, width))) for at in np.ogrid[:height, :width])
        y, x = (at[rows, columns] + by for at, by in zip(turned, self.shift[::-1], strict=True))
        pixels = picture[np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)]
        return pixels[..., [*self.order, *range(3, channels)]], (y // height != 0) | (x // width != 0)

    def names(self) -> list[str]:
        names = [self.turn] if self.turn else []
        # Where samples are at whole numbers, a wrong sign sends row y to height − y: that is one mistake, not two.
        mirrored = [axis.step == -1 for axis in MIRRORS.get(self.turn, np.s_[:, :])][::-1]
        shift = [0 if by == 1 and reversed_ else by for by, reversed_ in zip(self.shift, mirrored, strict=True)]
        ways = zip(shift, (("right", "left"), ("down", "up")), strict=True)
        if moves := [f"{abs(by)} pixel{'s' * (abs(by) > 1)} {way[by < 0]}" for by, way in ways if by]:
            names.append(f"shifted by {' and '.join(moves)}")
        if self.order != _ORDERS[0]:
            order = "".join("RGB"[at] for at in np.argsort(self.order))
            names.append(f"channels swapped: they are in the order {order}")
        return names


def find_causes(mine: Array, reference: Array, tolerance: int, allowed: int) -> list[str]:
    """What explains the difference, or else what kind of difference it is."""
    wrong = differing(mine, reference, tolerance)
    if tone := tone_change(mine[wrong][:, :3], reference[wrong][:, :3], tolerance):
        return [tone]
    repainted, causes = _without_background(mine, reference, tolerance)
    # A background in another colour hides other mistakes, unless swapped channels are why it is another colour.
    attempts = [_attempt(mine, reference, tolerance, [])]
    if causes:
        attempts.append(_attempt(repainted, reference, tolerance, causes))
    left, causes, mended = min(attempts, key=lambda attempt: (max(attempt[0], allowed), len(attempt[1])))
    if left <= allowed:
        return causes
    rest = symptom(mended, reference, tolerance)
    return [*causes, f"with that undone, {left:,} pixels still differ: {rest}" if causes else rest]


def _attempt(mine: Array, reference: Array, tolerance: int, causes: list[str]) -> tuple[int, list[str], Array]:
    """How many pixels differ once the likeliest mistake is undone, the causes so far, and the mended picture."""
    wrong = differing(mine, reference, tolerance)
    if wrong.any():
        mistake = _likeliest(mine, reference, wrong, tolerance)
        mended, lost = mistake.undone(mine, *np.ogrid[: wrong.shape[0], : wrong.shape[1]])
        # What was shifted out of the picture cannot be judged.
        mended[lost] = reference[lost]
        left = int(np.count_nonzero(differing(mended, reference, tolerance)))
        if left < (1 - MOST) * np.count_nonzero(wrong & ~lost):
            return left, causes + mistake.names(), mended
    return int(np.count_nonzero(wrong)), causes, mine


def _likeliest(mine: Array, reference: Array, wrong: Array, tolerance: int) -> _Mistake:
    random = np.random.default_rng(0)
    places = np.concatenate([random.choice(np.flatnonzero(wrong), _PROBES), random.integers(wrong.size, size=_PROBES)])
    rows, columns = np.unravel_index(places, wrong.shape)
    expected, misses = reference[rows, columns, :3], {}
    for turn, shift in itertools.product(_TURNS, _SHIFTS):
        if _TURNS[turn](mine).shape == reference.shape:
            found, lost = _Mistake(turn, shift, _ORDERS[0]).undone(mine, rows, columns)
            for order in _ORDERS:
                missed = differing(found[:, order], expected, tolerance) & ~lost
                misses[_Mistake(turn, shift, order)] = int(np.count_nonzero(missed))
    # Of those that do about as well, as in a symmetric or grey picture, the simplest.
    fewest = min(misses.values())
    close = [mistake for mistake, missed in misses.items() if missed <= 2 * fewest]
    return min(close, key=lambda mistake: (len(mistake.names()), misses[mistake]))


def _without_background(mine: Array, reference: Array, tolerance: int) -> tuple[Array, list[str]]:
    own, expected = background_of(mine), background_of(reference)
    plain = [~differing(picture, color, 0) for picture, color in ((mine, own), (reference, expected))]
    if not differing(own, expected, tolerance) or min(part.mean() for part in plain) < 0.02:
        return mine, []
    cause = f"the background is {tuple(own.tolist())}, and the reference's is {tuple(expected.tolist())}"
    return np.where(plain[0][..., None], expected, mine), [cause]
