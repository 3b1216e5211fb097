"""The graph expanded into arrays, with a row for each instance of each node, so that no frame walks it in Python."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from raster import limits
from raster.arrays import Array, ranges
from raster.camera.transforms import IDENTITY
from raster.options import suggestion
from raster.scene.graph import Edge, Journal, Node, NodePath
from raster.scene.mesh import Mesh

BLOCK = 1024
"""Consecutive ids that share a box, so that after a move few are measured again."""


@dataclass(frozen=True, eq=False)
class Tree:
    """The shape of an expanded graph. Rows are in depth-first order: row r's subtree is rows r to r + size[r] − 1."""

    edges: list[Edge]
    meshes: list[Mesh]
    edge: Array
    """(rows,) the index in `edges` of the edge above each row's node."""
    parent: Array
    """(rows,) −1 for the root."""
    depth: Array
    size: Array
    levels: list[Array]
    """The rows at each depth."""
    instances: Array
    """(ids,) the row of each id: the rows whose node has a mesh, hidden or not."""
    mesh: Array
    """(ids,) the index in `meshes` of each id's mesh."""
    derived: dict[Any, Any] = field(default_factory=dict)
    """What the pipeline has worked out about these meshes."""

    def path(self, row: int) -> NodePath:
        upward = []
        while row >= 0:
            upward.append(self.edges[self.edge[row]])
            row = self.parent[row]
        return tuple(reversed(upward))

    def row(self, path: NodePath) -> int:
        row = -1
        for edge in path:
            if edge not in self.edge_index or (found := self._child(row, self.edge_index[edge])) is None:
                raise ValueError(f"the path through {edge.node.name!r} is not in this scene")
            row = found
        return row

    def _child(self, row: int, edge: int) -> int | None:
        end = len(self.edge) if row < 0 else row + self.size[row]
        below = row + 1 + np.flatnonzero(self.edge[row + 1 : end] == edge)
        return next((int(child) for child in below if self.parent[child] == row), None)

    def rows_of(self, node: str | Node) -> Array:
        """The rows of a node, or of every node with this name, in order. A KeyError if there are none."""
        if not isinstance(node, str | Node):
            raise TypeError(f"expected a node or its name, not {type(node).__name__}")
        if isinstance(node, str) and node not in self._edges_named:
            raise KeyError(f"no node is named {node!r}{suggestion(node, self._edges_named)}")
        if isinstance(node, Node) and node not in self.edges_above:
            raise KeyError(f"{node!r} is not in this scene")
        return self.rows_below(self._edges_named[node] if isinstance(node, str) else self.edges_above[node])

    def rows_below(self, edges: list[int]) -> Array:
        """The rows that these edges lead to."""
        is_chosen = np.zeros(len(self.edges), bool)
        is_chosen[edges] = True
        return np.flatnonzero(is_chosen[self.edge])

    def subtrees(self, rows: Array) -> Array:
        """Rows in order → those and all below them, in order, each once."""
        ends = rows + self.size[rows]
        is_outermost = ends > np.maximum.accumulate(np.append(0, ends[:-1]))
        return ranges(rows[is_outermost], self.size[rows[is_outermost]])

    def ids_under(self, row: int) -> slice:
        """The ids of a row and of everything below it."""
        return slice(*np.searchsorted(self.instances, [row, row + self.size[row]]).tolist())

    @cached_property
    def edge_index(self) -> dict[Edge, int]:
        return {edge: index for index, edge in enumerate(self.edges)}

    @cached_property
    def edges_above(self) -> dict[Node, list[int]]:
        return _positions(edge.node for edge in self.edges)

    @cached_property
    def _edges_named(self) -> dict[str, list[int]]:
        return _positions(edge.node.name for edge in self.edges)

    @cached_property
    def mesh_bounds(self) -> Array:
        """(meshes, 2, 3)"""
        return np.array([mesh.bounds for mesh in self.meshes]).reshape(-1, 2, 3)


def _positions(keys: Iterable[Any]) -> dict[Any, list[int]]:
    found: dict[Any, list[int]] = {}
    for index, key in enumerate(keys):
        found.setdefault(key, []).append(index)
    return found


@dataclass(frozen=True, eq=False)
class Flat:
    """A scene at one moment. It never changes: an edit makes a new one, which shares the tree."""

    tree: Tree
    local: Array
    """(edges, 4, 4) each edge's transform times its node's."""
    switched_on: Array
    """(edges,)"""
    world: Array
    """(rows, 4, 4) from each row's mesh to the world."""
    visible: Array
    """(rows,) whether the row and all above it are switched on."""
    block_boxes: Array
    """(blocks, 2, 3) the enclosure of each `BLOCK` ids, or NaN until it is measured."""
    derived: dict[Any, Any] = field(default_factory=dict)
    """What has been worked out about this moment."""

    def shown(self, row: int = 0) -> Array:
        """The visible ids at and below a row."""
        under = self.tree.ids_under(row)
        return int(under.start) + np.flatnonzero(self.visible[self.tree.instances[under]])

    def edited(self, parts: set[Node | Edge]) -> "Flat":
        """With these nodes' and edges' transforms and switches read again, and only their subtrees recomputed."""
        tree = self.tree
        # A part that was taken out of the graph still reports.
        changed = [tree.edge_index[part] for part in parts if isinstance(part, Edge) and part in tree.edge_index]
        changed += [index for part in parts if isinstance(part, Node) for index in tree.edges_above.get(part, ())]
        return self._with(changed, *_read([tree.edges[index] for index in changed])) if changed else self

    def posed(self, edge: Edge, transform: Array) -> "Flat":
        """As if an edge had another transform. The graph is left alone."""
        changed = [self.tree.edge_index[edge]]
        return self._with(changed, transform @ edge.node.transform, self.switched_on[changed])

    def _with(self, changed: list[int], transforms: Array, switches: Array) -> "Flat":
        tree, local, switched_on = self.tree, self.local.copy(), self.switched_on.copy()
        local[changed], switched_on[changed] = transforms, switches
        flat = Flat(tree, local, switched_on, self.world.copy(), self.visible.copy(), self.block_boxes.copy())
        stale = tree.subtrees(tree.rows_below(changed))
        flat.block_boxes[np.searchsorted(tree.instances, stale) // BLOCK] = np.nan
        stale = stale[np.argsort(tree.depth[stale], kind="stable")]
        stale = stale[stale > 0]
        flat._compose(np.split(stale, 1 + np.flatnonzero(np.diff(tree.depth[stale]))))
        return flat

    def _compose(self, levels: list[Array]) -> None:
        """Works out the root, and then each of these sets of rows from their parents."""
        self.world[0], self.visible[0] = self.local[0], self.switched_on[0]
        for rows in levels:
            parents, edges = self.tree.parent[rows], self.tree.edge[rows]
            with np.errstate(over="ignore", invalid="ignore"):
                self.world[rows] = world = self.world[parents] @ self.local[edges]
            if not np.isfinite(world).all():
                raise ValueError("the scene's transforms multiply to numbers too large to hold")
            self.visible[rows] = self.visible[parents] & self.switched_on[edges]


def flatten(root: Edge, journal: Journal) -> Flat:
    """Expands the graph under `root`, whose parts from now on report their changes to `journal`."""
    sizes = count_nodes(root.node)
    edges = [root, *(edge for node in sizes for edge in node.edges)]
    reference = weakref.ref(journal)
    for part in (*sizes, *edges):
        part.report_to(reference)
    tree = _expand(edges, sizes)
    rows = len(tree.edge)
    block_boxes = np.full((len(tree.instances) // BLOCK + 1, 2, 3), np.nan)
    flat = Flat(tree, *_read(edges), np.empty((rows, 4, 4)), np.empty(rows, bool), block_boxes)
    flat._compose(tree.levels[1:])
    return flat


def count_nodes(root: Node) -> dict[Node, int]:
    """Each node's expanded size, children first. A cycle, or a graph past the limits, is a ValueError."""
    totals: dict[Node, tuple[int, int, int]] = {}
    trail = {root: iter(root.children)}
    while trail:
        node, remaining = next(reversed(trail.items()))
        for child in remaining:
            if child in trail:
                cycle = [*list(trail)[list(trail).index(child) :], child]
                raise ValueError(f"a node contains itself: {' -> '.join(step.name or '?' for step in cycle)}")
            if child not in totals:
                if child.edges:
                    trail[child] = iter(child.children)
                    break
                totals[child] = (1, len(child.mesh.faces) if child.mesh else 0, 1)
        else:
            del trail[node]
            totals[node] = _total(node, [totals[child] for child in node.children])
    return {node: total[0] for node, total in totals.items()}


def _total(node: Node, below: list[tuple[int, int, int]]) -> tuple[int, int, int]:
    sizes, primitives, depths = zip((0, len(node.mesh.faces) if node.mesh else 0, 0), *below, strict=True)
    total = 1 + sum(sizes), sum(primitives), 1 + max(depths)
    allowed = {"nodes": limits.EXPANDED_NODES, "primitives": limits.EXPANDED_PRIMITIVES, "levels": limits.NESTING}
    for count, (what, most) in zip(total, allowed.items(), strict=True):
        if count > most:
            raise ValueError(f"{node.name!r} expands to {count:,} {what}, past the limit of {most:,}")
    return total


def _read(edges: list[Edge]) -> tuple[Array, Array]:
    local = _stacked([edge.node.transform for edge in edges])
    if edited := [index for index, edge in enumerate(edges) if edge.transform is not IDENTITY]:
        local[edited] = _stacked([edges[index].transform for index in edited]) @ local[edited]
    return local, np.array([edge.visible and edge.node.visible for edge in edges])


def _stacked(matrices: list[Array]) -> Array:
    return np.concatenate(matrices).reshape(-1, 4, 4)


def _expand(edges: list[Edge], sizes: dict[Node, int]) -> Tree:
    """Lays out the rows one depth at a time. `edges` holds the root's, then each node's in the order of `sizes`."""
    node_index = {node: index for index, node in enumerate(sizes)}
    meshes = list(dict.fromkeys(node.mesh for node in sizes if node.mesh and len(node.mesh.faces)))
    mesh_index: dict[Mesh | None, int] = {mesh: index for index, mesh in enumerate(meshes)}
    node_of_edge = np.array([node_index[edge.node] for edge in edges])
    size_of_edge = np.array(list(sizes.values()))[node_of_edge]
    fan_out = np.array([len(node.edges) for node in sizes])
    first_edge = 1 + np.cumsum(fan_out) - fan_out
    rows_before_edge = np.cumsum(size_of_edge) - size_of_edge

    edge, parent, depth = (np.zeros(size_of_edge[0], np.int64) for _ in range(3))
    parent[0] = -1
    levels = [np.zeros(1, np.int64)]
    while (counts := fan_out[nodes := node_of_edge[edge[levels[-1]]]]).any():
        below = ranges(first_edge[nodes], counts)
        parents = np.repeat(levels[-1], counts)
        rows = parents + 1 + rows_before_edge[below] - rows_before_edge[np.repeat(first_edge[nodes], counts)]
        edge[rows], parent[rows], depth[rows] = below, parents, len(levels)
        levels.append(rows)

    mesh_of_row = np.array([mesh_index.get(node.mesh, -1) for node in sizes])[node_of_edge[edge]]
    instances = np.flatnonzero(mesh_of_row >= 0)
    return Tree(edges, meshes, edge, parent, depth, size_of_edge[edge], levels, instances, mesh_of_row[instances])
