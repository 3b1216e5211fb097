"""A PointInstancer: many uses of a few prototypes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pxr import UsdGeom

from raster.arrays import Array
from raster.formats.common.budget import NODE_BYTES, Budget
from raster.formats.usd.timeline import Timeline, matrices
from raster.scene.graph import Node

_PLACING = ("positions", "orientations", "orientationsf", "scales")


def add_instances(prim: Any, node: Node, node_for: Callable[[Any], Node], timeline: Timeline, budget: Budget) -> None:
    """They move if their number stays the same."""
    instancer, choices = UsdGeom.PointInstancer(prim), timeline.array(prim, "protoIndices").tolist()
    budget.spend(NODE_BYTES * len(choices), "its instances")
    targets = map(prim.GetStage().GetPrimAtPath, instancer.GetPrototypesRel().GetForwardedTargets())
    prototypes = {place: node_for(target) for place, target in enumerate(targets) if target and target.IsActive()}

    def places(time: Any) -> Array:
        found = instancer.ComputeInstanceTransformsAtTime(time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask)
        return matrices(np.reshape(found, (-1, 4, 4)))

    def shown(time: Any) -> list[bool]:
        return list(instancer.ComputeMaskAtTime(time)) or [True] * len(choices)

    if len(rest := places(timeline.rest)) != len(choices):
        raise ValueError("its lists of instances differ in length")
    holders = {}
    for number, (choice, place, is_shown) in enumerate(zip(choices, rest, shown(timeline.rest), strict=True)):
        if prototype := prototypes.get(choice):
            holders[number] = node.add(prototype, place, f"{prototype.name}_{number}")
            holders[number].visible = is_shown
    moves = sorted({time for name in _PLACING if (each := prim.GetAttribute(name)) for time in each.GetTimeSamples()})
    if any(len(instancer.GetProtoIndicesAttr().Get(time) or ()) != len(choices) for time in moves):
        return
    for part, times, value_at in (
        ("matrix", moves, places),
        ("visible", instancer.GetInvisibleIdsAttr().GetTimeSamples(), shown),
    ):
        if len(times) > 1:
            keys = timeline.sampled(times, value_at)
            for number, holder in holders.items():
                timeline.add(holder, part, times, keys[:, number])
