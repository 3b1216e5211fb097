"""Gaussian splats (Kerbl and others, 2023): soft, coloured ellipsoids, as a kind of mesh."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, frozen, numbers
from raster.caching import cached
from raster.scene.mesh import Mesh

_COEFFICIENTS = (0, 3, 8, 15)
_SAMPLE = 1 << 14
_BULK, _STRAY = 0.75, 4
"""A splat is a stray if it is four times as far from the middle as three quarters of them are."""
_FAINT, _WIDEST = 0.1, 1e35
_FEW = 1000
"""So few splats are no capture: none is a stray, and their sizes count."""


class Splats(Mesh):
    """Points, each with a shape. They take no light, and blend in sRGB, as they were trained to.

    centres      (n, 3), held as `.vertices`
    scales       (n, 3): the standard deviation along each of its axes
    rotations    (n, 4): quaternions x, y, z, w of any length
    tints        (n, 3) sRGB, where 1 is white; they may go past black and white
    opacities    (n,) from 0 to 1
    harmonics    (n, 3, 0 or 3 or 8 or 15): each channel's spherical harmonics of degree 1 and up
    antialiased  True if training made up for the blur of each splat by thinning it (Yu and others, 2024)
    """

    scales: Array
    rotations: Array
    tints: Array
    opacities: Array
    harmonics: Array
    antialiased: bool

    def __init__(
        self,
        centres: ArrayLike,
        scales: ArrayLike,
        rotations: ArrayLike,
        tints: ArrayLike,
        opacities: ArrayLike,
        harmonics: ArrayLike | None = None,
        *,
        antialiased: bool = False,
        name: str = "",
        copy: bool = True,
        quiet: bool = False,
    ) -> None:
        count = len(numbers(centres, "centres"))

        def checked(value: ArrayLike, what: str, *shapes: tuple[int, ...]) -> Array:
            # The harmonics are most of a file, and may stay in it.
            array = np.array(
                numbers(value, what), np.float32, order="K" if what == "harmonics" else "C", copy=copy or None
            )
            if array.shape not in shapes:
                raise ValueError(f"{what} must have shape {' or '.join(map(str, shapes))}, not {array.shape}")
            return frozen(array)

        harmonics = np.zeros((count, 3, 0)) if harmonics is None else harmonics
        vars(self).update(
            scales=checked(scales, "scales", (count, 3)),
            rotations=checked(rotations, "rotations", (count, 4)),
            tints=checked(tints, "tints", (count, 3)),
            opacities=checked(opacities, "opacities", (count,)),
            harmonics=checked(harmonics, "harmonics", *((count, 3, terms) for terms in _COEFFICIENTS)),
            antialiased=bool(antialiased),
        )
        super().__init__(centres, name=name, copy=copy, quiet=quiet)

    @property
    def kind(self) -> str:
        return "splats"

    @cached
    def spread(self) -> tuple[Array, float]:
        """The middle of the centres, and how far from it along any axis the bulk of them lie."""
        centres = self.used_vertices
        sample = centres[:: 1 + len(centres) // _SAMPLE].astype(np.float64)
        middle = np.sort(sample, axis=0)[len(sample) // 2]
        return middle, float(np.sort(np.abs(sample - middle).max(axis=1))[int(_BULK * len(sample))])

    @np.errstate(all="ignore")
    def subject(self) -> Mesh:
        """Points round what a picture should hold. A capture has its sky and its haze far out, and those are not."""
        (middle, bulk), rows = self.spread, self.faces[:, 0]
        rows = rows[:: 1 + len(rows) // (8 * _SAMPLE)]
        centres = self.vertices[rows]
        if len(rows) < _FEW:
            radii = np.nan_to_num(np.abs(self.scales[rows]), posinf=0).max(axis=1)
            radii = np.minimum(2.0 * radii, min(bulk + 2 * _STRAY * float(np.median(radii)), _WIDEST))
            steps = np.vstack([np.eye(3), -np.eye(3)])[:, None] * radii[:, None]
            return Mesh((centres + steps).reshape(-1, 3), copy=False)
        is_kept = np.abs(centres - middle).max(axis=1) <= _STRAY * bulk
        is_seen = is_kept & (self.opacities[rows] > _FAINT)
        return Mesh(centres[is_seen if is_seen.sum() > len(rows) / 10 else is_kept], copy=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "spread"}
