"""The numbers that a file's clips can change, laid out as one array."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from raster.formats.fbx.deformers import Slider
from raster.formats.fbx.document import Object
from raster.formats.fbx.layers import Target
from raster.formats.fbx.transforms import PROPERTIES, SCALING, Hierarchy
from raster.scene.graph import Node

MODEL_SLOTS = 3 * len(PROPERTIES)


@dataclass(frozen=True)
class Cast:
    """What clips can move."""

    hierarchy: Hierarchy
    nodes: dict[Object, Node]
    """In the hierarchy's order."""
    sliders: dict[Node, list[Slider]] = field(default_factory=dict)


class Sheet:
    """Each has a slot: models' transforms first, then their visibility, and then sliders."""

    def __init__(self, cast: Cast, driven: Iterable[Target]) -> None:
        hierarchy, models, nodes, sliders = cast.hierarchy, [*cast.nodes], [*cast.nodes.values()], cast.sliders
        self.hierarchy, self.first_switch = hierarchy, hierarchy.rest.size
        rows = {model.number: row for row, model in enumerate(models)}
        percents = {
            (slider.owner.number, slider.property): slider.percent for own in sliders.values() for slider in own
        }
        self.slots = {target: self.first_switch + len(models) + place for place, target in enumerate(percents)}
        self.sliders = {
            node: ([self.slots[each.owner.number, each.property] for each in own], [each.stops for each in own])
            for node, own in sliders.items()
        }
        self.switches: dict[Node, int] = {}
        moved, is_scaled = set(), False
        for owner, name in set(driven).difference(self.slots):
            if owner in rows and name in PROPERTIES:
                self.slots[owner, name] = MODEL_SLOTS * rows[owner] + 3 * PROPERTIES.index(name)
                moved.add(rows[owner])
                is_scaled |= name == PROPERTIES[SCALING]
            elif owner in rows and name == "Visibility":
                self.slots[owner, name] = self.switches[nodes[rows[owner]]] = self.first_switch + rows[owner]
        moved.update(np.flatnonzero(hierarchy.is_unusual).tolist() if is_scaled else ())
        self.moved = np.array(sorted(moved), int)
        self.moved_nodes = [nodes[row] for row in sorted(moved)]
        self.rest = np.concatenate([hierarchy.rest.ravel(), hierarchy.visibility, list(percents.values())])
