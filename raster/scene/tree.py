"""The graph expanded into arrays, with a row for each instance of each node, so that no frame walks it in Python."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from raster import limits
from raster.arrays import Array, ranges
from raster.caching import cached
from raster.camera.camera import Camera
from raster.options import suggestion
from raster.scene.graph import Edge, Node, NodePath, Skin
from raster.scene.light import Light
from raster.scene.mesh import Mesh
from raster.scene.packs import bounds_of


@dataclass(frozen=True, eq=False)
class Tree:
    """The shape of an expanded graph. Rows are in depth-first order: row r's subtree is rows r to r + size[r] − 1."""

    edges: list[Edge]
    nodes: dict[Node, int]
    meshes: list[Mesh]
    """Before any deformation, which changes neither faces nor materials. `Flat.meshes` has the shapes of a moment."""
    node_meshes: list[Mesh | None]
    skins: dict[Node, Skin]
    cameras: dict[Node, Camera]
    lights: dict[Node, Light]
    edge: Array
    """(rows,) the index in `edges` of the edge above each row's node."""
    node: Array
    """(rows,) the index in `nodes`."""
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

    def node_at(self, row: int) -> Node:
        return self.edges[int(self.edge[row])].node

    def numbers_of(self, nodes: Iterable[Node]) -> Array:
        """Each one's index in `nodes`, or −1."""
        return np.array([self.nodes.get(node, -1) for node in nodes], np.int64)

    def rows_within(self, nodes: Array, tops: Array | int = 0) -> tuple[Array, Array]:
        """The rows of each of these node numbers at or below its top row: which one was asked for, and the row."""
        keys = nodes * len(self.edge) + tops
        first, end = np.searchsorted(self._rows_by_node, [keys, keys + self.size[tops]])
        which = np.repeat(np.arange(len(nodes)), end - first)
        return which, self._rows_by_node[ranges(first, end - first)] % len(self.edge)

    def subtrees(self, rows: Array) -> Array:
        """Rows in order → those and all below them, in order, each once."""
        ends = rows + self.size[rows]
        is_outermost = ends > np.maximum.accumulate(np.append(0, ends[:-1]))
        return ranges(rows[is_outermost], self.size[rows[is_outermost]])

    def ids_under(self, row: int) -> slice:
        """The ids of a row and of everything below it."""
        return slice(*np.searchsorted(self.instances, [row, row + self.size[row]]).tolist())

    @cached
    def edge_index(self) -> dict[Edge, int]:
        return {edge: index for index, edge in enumerate(self.edges)}

    @cached
    def edges_above(self) -> dict[Node, list[int]]:
        return _positions(edge.node for edge in self.edges)

    @cached
    def _edges_named(self) -> dict[str, list[int]]:
        return _positions(edge.node.name for edge in self.edges)

    @cached
    def mesh_bounds(self) -> Array:
        """(meshes, 2, 3)"""
        return bounds_of(self.meshes)

    @cached
    def rigged(self) -> Array:
        """The ids whose mesh has joints or morph targets."""
        return np.flatnonzero(np.array([mesh.rig is not None for mesh in self.meshes], bool)[self.mesh])

    @cached
    def _rows_by_node(self) -> Array:
        return np.sort(self.node * len(self.edge) + np.arange(len(self.edge)))


def _positions(keys: Iterable[Any]) -> dict[Any, list[int]]:
    found: dict[Any, list[int]] = {}
    for index, key in enumerate(keys):
        found.setdefault(key, []).append(index)
    return found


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


def expand(edges: list[Edge], sizes: dict[Node, int]) -> Tree:
    """Lays out the rows one depth at a time. `edges` holds the root's, then each node's in the order of `sizes`."""
    node_index = {node: index for index, node in enumerate(sizes)}
    node_meshes = [node.mesh for node in sizes]
    meshes = [mesh for mesh in dict.fromkeys(node_meshes) if mesh and len(mesh.faces)]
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

    node_of_row = node_of_edge[edge]
    mesh_of_row = np.array([mesh_index.get(mesh, -1) for mesh in node_meshes])[node_of_row]
    instances = np.flatnonzero(mesh_of_row >= 0)
    return Tree(
        edges=edges,
        nodes=node_index,
        meshes=meshes,
        node_meshes=node_meshes,
        skins={node: node.skin for node in sizes if node.skin},
        cameras={node: node.camera for node in sizes if node.camera},
        lights={node: node.light for node in sizes if node.light},
        edge=edge,
        node=node_of_row,
        parent=parent,
        depth=depth,
        size=size_of_edge[edge],
        levels=levels,
        instances=instances,
        mesh=mesh_of_row[instances],
    )
