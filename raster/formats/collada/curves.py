"""A COLLADA <sampler>: keys, each of which says how the curve runs on to the next."""

from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.collada.document import Document
from raster.formats.collada.sources import inputs_of, names_in
from raster.formats.common.baking import DEGREES_A_KEY, divided

_CURVED_PARTS, _CURVED_RATE = 4, 30
"""A curved span becomes at least this many straight ones, and this many a second."""
_MOST_PARTS = 720
_HALVINGS = 24


class Curve:
    def __init__(self, document: Document, sampler: Element) -> None:
        inputs = inputs_of(sampler)
        self.times = document.rows(inputs["INPUT"], 1)[:, 0]
        values, count = document.rows(inputs["OUTPUT"], 1), len(self.times)
        if not count or not values.size or values.size % count:
            raise ValueError(f"it has {count:,} times, but {values.size:,} numbers for them")
        self.values = values.reshape(count, -1)
        if not (np.isfinite(values).all() and np.isfinite(self.times).all() and (np.diff(self.times) >= 0).all()):
            raise ValueError("its values must be finite, and its times in order")
        kinds = np.resize(names_in(document, inputs.get("INTERPOLATION")) or ["LINEAR"], count)
        self._is_step = kinds == "STEP"
        if {"CARDINAL", "BSPLINE"}.intersection(kinds[:-1].tolist()):
            document.source.warn("its Cardinal or B-spline keys are joined by straight lines")
        # Exporters flag sampled matrices as curved, and give no tangents.
        has_tangents = {"IN_TANGENT", "OUT_TANGENT"} <= inputs.keys()
        self._is_curved = ((kinds == "BEZIER") | (kinds == "HERMITE")) & has_tangents
        if self._is_curved.any():
            self._handles = [
                self._handle(document.rows(inputs[name], 1), kinds == "HERMITE", side)
                for name, side in (("OUT_TANGENT", 1), ("IN_TANGENT", -1))
            ]

    def _handle(self, given: Array, is_hermite: Array, side: int) -> Array:
        """(keys, width, 2): the time and the value of the Bézier control point after each key, or before it."""
        if given.size not in (self.values.size, 2 * self.values.size) or not np.isfinite(given).all():
            raise ValueError(f"its tangents do not fit its {len(self.times):,} keys")
        keys = np.stack(np.broadcast_arrays(self.times[:, None], self.values), axis=2)
        given = given.reshape(*self.values.shape, -1)
        is_hermite = is_hermite if side > 0 else np.roll(is_hermite, 1)
        # Version 1.4.0 gives only the value, a third of the way along.
        handles: Array = keys + side * np.roll(np.diff(keys, axis=0, append=keys[-1:]), side < 0, axis=0) / 3
        stated = slice(2 - given.shape[2], None)
        handles[..., stated] = np.where(is_hermite[:, None, None], keys[..., stated] + side * given / 3, given)
        return handles

    def samples(self, angle: int | None) -> Array:
        """The times between which it is as good as straight. `angle` is the column that holds degrees, if any."""
        parts = np.where(self._is_curved[:-1], np.maximum(np.diff(self.times) * _CURVED_RATE, _CURVED_PARTS), 1)
        if angle is not None:
            parts = np.maximum(parts, np.abs(np.diff(self.values[:, angle])) / DEGREES_A_KEY * ~self._is_step[:-1])
        # Two keys at one time are a jump too.
        jumps = self._is_step[:-1] | np.append(np.diff(self.times)[1:] == 0, False)[: len(parts)]
        return divided(self.times, np.ceil(parts).clip(1, _MOST_PARTS).astype(int), jumps)

    def at(self, times: Array) -> Array:
        """(times, width)"""
        key = (np.searchsorted(self.times, times, "right") - 1).clip(0)
        following = np.minimum(key + 1, len(self.times) - 1)
        gaps = self.times[following] - self.times[key]
        share = ((times - self.times[key]) / np.where(gaps, gaps, np.inf)).clip(0, 1) * ~self._is_step[key]
        values: Array = self.values[key] + share[:, None] * (self.values[following] - self.values[key])
        if (bent := self._is_curved[key] & (share > 0)).any():
            values[bent] = self._on_bezier(key[bent], times[bent])
        return values

    def _on_bezier(self, key: Array, times: Array) -> Array:
        leaving, arriving = self._handles[0][key], self._handles[1][key + 1]
        clock = self.times[key, None], leaving[..., 0], arriving[..., 0], self.times[key + 1, None]
        s = np.full(leaving.shape[:2], 0.5)
        for halving in range(2, _HALVINGS):
            s += np.sign(times[:, None] - _bezier(s, *clock)) / 2**halving
        return _bezier(s, self.values[key], leaving[..., 1], arriving[..., 1], self.values[key + 1])


def _bezier(s: Array, first: Array, second: Array, third: Array, last: Array) -> Array:
    r = 1 - s
    point: Array = r * r * (r * first + 3 * s * second) + s * s * (3 * r * third + s * last)
    return point
