"""Evaluating a clip: its curves, then its layers one over another, and then what those properties mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raster.arrays import Array
from raster.formats.common.damage import leaving_out
from raster.formats.common.rigging import morph_weights
from raster.formats.fbx.curves import Curves
from raster.formats.fbx.document import Document
from raster.formats.fbx.keys import read_keys
from raster.formats.fbx.layers import ADDITIVE, PASSTHROUGH, Layer
from raster.formats.fbx.sheet import MODEL_SLOTS, Sheet
from raster.formats.fbx.transforms import ROTATION, SCALING
from raster.formats.source import quoted
from raster.scene.affine import composed, decomposed
from raster.scene.clips import Driven


@dataclass(frozen=True)
class Tracks:
    """A clip's layers, with their tracks laid end to end and each layer's weight after its own."""

    layers: list[tuple[Layer, Array]]
    """Each with the slots of its tracks."""
    defaults: Array
    keyed: Array
    """The tracks that have `curves`."""
    curves: Curves | None


def read_tracks(document: Document, name: str, sheet: Sheet, read_layers: Callable[[], list[Layer]]) -> Tracks:
    """This happens after the model has loaded, so damage is a warning."""
    with leaving_out(document.source, f"the clip {quoted(name)}"), np.errstate(all="ignore"):
        layers, defaults, records = [], [], []
        for layer in read_layers():
            tracks = [track for track in layer.tracks if track.target in sheet.slots]
            firsts = np.array([sheet.slots[track.target] for track in tracks], int)
            slots = firsts + np.array([track.axis for track in tracks], int) * (firsts < sheet.first_switch)
            layers.append((replace(layer, tracks=[], weight_curve=None), slots))
            defaults += [*(track.default for track in tracks), layer.weight]
            records += [*(track.curve for track in tracks), layer.weight_curve]
        found = {place: keys for place, record in enumerate(records) if record and (keys := read_keys(record))}
        curves = Curves(list(found.values()), document.ticks_per_second) if found else None
        return Tracks(layers, np.array(defaults), np.array(list(found), int), curves)
    return Tracks([], np.zeros(0), np.zeros(0, int), None)


class Player:
    def __init__(self, sheet: Sheet, read: Callable[[], Tracks] | Tracks) -> None:
        self._sheet, self._read = sheet, read

    @property
    def _tracks(self) -> Tracks:
        """Once every clip has them, nothing holds the file."""
        if not isinstance(held := self._read, Tracks):
            held = self._read = held()
        return held

    def __reduce__(self) -> tuple[Any, ...]:
        return Player, (self._sheet, self._tracks)

    def span(self) -> tuple[float, float]:
        """Of its keys."""
        return (curves.start, curves.end) if (curves := self._tracks.curves) else (0, 0)

    def __call__(self, seconds: float) -> Driven:
        sheet = self._sheet
        with np.errstate(all="ignore"):
            state, turns = self._evaluated(seconds)
            matrices = np.nan_to_num(sheet.hierarchy.matrices(self._transforms(state), sheet.moved, turns))
        weights = {node: morph_weights(state[slots].tolist(), stops) for node, (slots, stops) in sheet.sliders.items()}
        return (
            sheet.moved_nodes,
            matrices,
            weights,
            {node: bool(state[slot] > 0) for node, slot in sheet.switches.items()},
        )

    def _transforms(self, state: Array) -> Array:
        return state[: self._sheet.first_switch].reshape(self._sheet.hierarchy.rest.shape)

    def _evaluated(self, seconds: float) -> tuple[Array, Array | None]:
        """Every slot; and the rotations of the models that move, where layers compose them."""
        tracks, state, turns = self._tracks, self._sheet.rest.copy(), None
        numbers, end = tracks.defaults.copy(), 0
        if tracks.curves:
            numbers[tracks.keyed] = tracks.curves.at(seconds)
        for place, (layer, slots) in enumerate(tracks.layers):
            start, end = end, end + len(slots) + 1
            values, weight = numbers[start : end - 1], min(max(numbers[end - 1] / 100, 0), 1)
            slots, values = slots[~np.isnan(values)], values[~np.isnan(values)]
            if place == 0:
                state[slots] = values
            else:
                turns = self._lay_over(state, turns, layer, slots, values, weight)
        return state, turns

    def _lay_over(
        self, state: Array, turns: Array | None, layer: Layer, slots: Array, values: Array, weight: float
    ) -> Array | None:
        """Changes `state`, and returns the new `turns`."""
        sheet, is_added = self._sheet, layer.mode == ADDITIVE
        weight = weight if layer.mode in (ADDITIVE, PASSTHROUGH) else 1
        kinds, below = np.where(slots < sheet.first_switch, slots % MODEL_SLOTS // 3, -1), state[slots]
        blended = below * (1 if is_added else 1 - weight) + values * weight
        if layer.composes_scales and (is_added or weight < 1):
            product = (below if is_added else _power(below, 1 - weight)) * _power(values, weight)
            blended = np.where(kinds == SCALING, product, blended)
        if layer.composes_rotations or turns is not None:
            turns = sheet.hierarchy.turns(self._transforms(state), sheet.moved) if turns is None else turns
            is_angle, angles = kinds == ROTATION, np.zeros(len(state))
            angles[slots[is_angle]], rows = values[is_angle], np.unique(slots[is_angle] // MODEL_SLOTS)
            own, places = sheet.hierarchy.turns(self._transforms(angles), rows), np.searchsorted(sheet.moved, rows)
            turns[places] @= _share_of_turn(own if is_added else turns[places].swapaxes(1, 2) @ own, weight)
        state[slots] = blended
        return turns


def _power(values: Array, exponent: float) -> Array:
    """A mirror stays a mirror."""
    powers: Array = np.sign(values) * np.abs(values) ** exponent if exponent else np.ones_like(values)
    return powers


def _share_of_turn(turns: Array, share: float) -> Array:
    """(n, 3, 3) rotations about the same axes, by a share of their angles."""
    quaternions = decomposed(np.pad(np.nan_to_num(turns), ((0, 0), (0, 1), (0, 1))))[1]
    axes, cosines = quaternions[:, :3] * np.copysign(1, quaternions[:, 3:]), np.abs(quaternions[:, 3])
    sines = np.linalg.norm(axes, axis=1)
    halves = share * np.arctan2(sines, cosines)
    shared = np.column_stack([axes * (np.sin(halves) / np.maximum(sines, 1e-300))[:, None], np.cos(halves)])
    return composed(np.zeros_like(axes), shared, np.ones_like(axes))[:, :3, :3]
