"""Lengths as they are written on a drawing."""

import math
from typing import NamedTuple

METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "in": 0.0254, "ft": 0.3048}
_LEAST = {"km": 1e4, "m": 1.0, "mm": 1e-5, "µm": 1e-8}
"""The metres from which each unit is used."""
_FIGURES = 5


class Unit(NamedTuple):
    name: str
    """Empty where the file states none."""
    per_scene_unit: float
    decimals: int

    @classmethod
    def suiting(cls, length: float, metres_per_unit: float | None) -> "Unit":
        """For a length in the scene's units, and for those that are written beside it.

        A file in inches or feet keeps them. One in millimetres keeps those up to 10 m, as engineers do.
        """
        name, factor = "", 1.0
        if metres_per_unit:
            metres = length * metres_per_unit
            own = [each for each in ("in", "ft") if math.isclose(metres_per_unit, METRES[each], rel_tol=1e-5)]
            metric = next((each for each, least in _LEAST.items() if metres >= least), "nm" if metres else "mm")
            if math.isclose(metres_per_unit, METRES["mm"]) and 1 <= metres < 10:
                own.append("mm")
            name = own[0] if own else metric
            factor = metres_per_unit / METRES[name]
        decimals = max(0, _FIGURES - 1 - math.floor(math.log10(length * factor or 1)))
        # Past a micrometre, a part's figures are only its file's rounding.
        return cls(name, factor, min(decimals, 3) if name == "mm" and length * factor >= 1 else decimals)

    def number(self, length: float) -> str:
        digits = f"{length * self.per_scene_unit:.{self.decimals}f}"
        return digits.rstrip("0").rstrip(".") if self.decimals else digits

    def text(self, length: float) -> str:
        return f"{self.number(length)} {self.name}".rstrip()


def metres_in(units: str | None, stated: float | None) -> float | None:
    """The metres in one of a scene's units: by the option `units`, or else as its file states."""
    return METRES.get(units) if units else stated


def length_text(length: float, metres_per_unit: float | None) -> str:
    return Unit.suiting(length, metres_per_unit).text(length)
