"""A moment of a scene as the options `isolate`, `explode` and `section` show it."""

import fnmatch
from dataclasses import dataclass, field, fields
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array
from raster.caching import memoized
from raster.camera.transforms import as_transform
from raster.options import Options, section_terms, suggestion
from raster.scene.clips import Clip
from raster.scene.exploding import offsets_of
from raster.scene.flat import Flat, Tree
from raster.scene.graph import Edge, Node
from raster.scene.measure import support
from raster.scene.snapshot import Snapshot, Viewable


@dataclass(frozen=True, eq=False)
class Cut(Flat):
    """Its sizes and counts are those of the whole, so that framing and light hold still while the plane moves."""

    plane: Array = field(kw_only=True)
    """(4,) with a unit normal. Points whose dot product with it is negative are kept."""
    uncut: Flat = field(kw_only=True)
    """The same for every plane, to memoize on."""


def uncut(flat: Flat) -> Flat:
    return flat.uncut if isinstance(flat, Cut) else flat


class _Arrangement(NamedTuple):
    isolate: str
    explode: float
    section: str


class Arranged(Snapshot):
    """Its `look` holds the options that made it."""

    source: Snapshot
    whole: Snapshot
    """The same, with no section."""
    _how: _Arrangement

    def posed(self, clip: Clip | int | str | None, seconds: float = 0.0, node: Node | str | None = None) -> Any:
        return _arranged(self.source.posed(clip, seconds, node), self._how)

    def moved(self, edge: Edge, transform: ArrayLike) -> Any:
        """The root takes the plane and the parts with it, as a turntable does."""
        if edge is not self.root_edge:
            return _arranged(self.source.moved(edge, transform), self._how)
        edges = self._flat.edge_transforms
        change = as_transform(transform) @ np.linalg.inv(np.eye(4) if edges is None else edges[0])
        rest = _carried(self._rest, change)
        flat = rest if self._flat is self._rest else _carried(self._flat, change)
        return self._with(_rest=rest, _flat=flat, source=self.source.moved(edge, transform))


def arranged(scene: Viewable, options: Options) -> Snapshot:
    how = _Arrangement(options.isolate, options.explode, options.section)
    if isinstance(scene, Arranged):
        return scene if scene._how == how else _arranged(scene.source, how)
    return _arranged(scene.snapshot(), how)


def _arranged(source: Snapshot, how: _Arrangement) -> Arranged:
    rest, flat = (spread(each, how.isolate, how.explode) for each in (source._at_rest(), source.flat()))
    # The plane is placed by the rest pose, so that it stays put while a clip plays.
    scene = Arranged(source, rest, _cut(flat, _plane(rest, how.section)) if how.section else flat)
    look = MappingProxyType({**source.look, **how._asdict()})
    vars(scene).update(source=source, whole=Snapshot(source, rest, flat).having(look), look=look, _how=how)
    return scene


def rows_named(tree: Tree, names: str) -> Array:
    """Those with this name; or else with any in its list, in any letter case, with * and ? as in a shell."""
    known = dict.fromkeys(node.name for node in tree.nodes)
    chosen = {names} & known.keys()
    for word in () if chosen else filter(None, map(str.strip, names.split(","))):
        for pattern in (word.casefold(), f"*{word.casefold()}*"):
            found = [word] if word in known else [n for n in known if fnmatch.fnmatchcase(n.casefold(), pattern)]
            if found:
                break
        else:
            raise ValueError(f"isolate: no node is named {word!r}{suggestion(word, known)}")
        chosen.update(found)
    return tree.rows_below([index for index, edge in enumerate(tree.edges) if edge.node.name in chosen])


def _like(flat: Flat, kind: type[Flat] = Flat, **changes: Any) -> Any:
    """With the same shapes, which are not deformed again."""
    other = kind(**{each.name: getattr(flat, each.name) for each in fields(Flat)} | changes)
    vars(other).update(_shapes=flat._shapes, lights=flat.lights, is_arranged=True)
    if "visible" not in changes:
        vars(other)["lineup"] = flat.lineup
    return other


def _unmeasured(flat: Flat) -> Array:
    return np.full_like(flat.block_boxes, np.nan)


def spread(flat: Flat, isolate: str, explode: float) -> Flat:
    """Isolated and exploded, unless it has been already."""
    return flat if "is_arranged" in vars(flat) else _spread(flat, isolate, explode) or flat


@memoized(keep=2)
def _spread(flat: Flat, isolate: str, explode: float) -> Flat | None:
    """None if nothing changes."""
    if not explode:
        return _isolated(flat, isolate) if isolate else None
    flat = _isolated(flat, isolate) if isolate else flat
    world = flat.world.copy()
    world[flat.tree.instances, :3, 3] += explode * offsets_of(flat)
    exploded: Flat = _like(flat, world=world, block_boxes=_unmeasured(flat))
    return exploded


@memoized()
def _isolated(flat: Flat, names: str) -> Flat:
    is_chosen = np.zeros_like(flat.visible)
    is_chosen[flat.tree.subtrees(rows_named(flat.tree, names))] = True
    isolated: Flat = _like(flat, visible=flat.visible & is_chosen, block_boxes=_unmeasured(flat))
    return isolated


@memoized(keep=2)
def span_along(flat: Flat, normal: tuple[float, ...]) -> tuple[float, float]:
    """The least and greatest dot product with a vertex that is shown."""
    low, high = support(flat, np.array([np.negative(normal), normal])).tolist()
    return -low, high


def _plane(flat: Flat, section: str) -> tuple[float, ...]:
    normal, place, is_share, sign = section_terms(section)
    if is_share:
        low, high = span_along(flat, normal)
        place = low + place * (high - low)
    return tuple((np.array([*normal, -place]) * sign / np.linalg.norm(normal)).tolist())


@memoized()
def _cut(flat: Flat, plane: tuple[float, ...]) -> Flat:
    cut: Flat = _like(flat, Cut, plane=np.array(plane), uncut=_twin(flat))
    return cut


@memoized()
def _twin(flat: Flat) -> Flat:
    """A flat holds its latest cut, which must not hold it in turn."""
    twin: Flat = _like(flat)
    return twin


def _carried(flat: Flat, change: Array) -> Flat:
    edges = np.tile(np.eye(4), (len(flat.tree.edges), 1, 1)) if flat.edge_transforms is None else flat.edge_transforms
    edges = np.concatenate([change @ edges[:1], edges[1:]])
    changes: dict[str, Any] = {"world": change @ flat.world, "edge_transforms": edges, "block_boxes": _unmeasured(flat)}
    if isinstance(flat, Cut):
        plane = flat.plane @ np.linalg.inv(change)
        changes["plane"] = plane / np.linalg.norm(plane[:3])
        changes["uncut"] = _carried(flat.uncut, change)
    carried: Flat = _like(flat, type(flat), **changes)
    vars(carried)["lights"] = tuple(filter(None, (light.placed(change) for light in flat.lights)))
    return carried
