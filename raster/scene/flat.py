"""A scene at one moment, as arrays over the rows of its tree."""

import weakref
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.camera.transforms import IDENTITY
from raster.scene.graph import Edge, Journal, Node
from raster.scene.light import Light
from raster.scene.mesh import Mesh
from raster.scene.packs import bounds_of
from raster.scene.tree import Tree as Tree
from raster.scene.tree import count_nodes as count_nodes
from raster.scene.tree import expand

if TYPE_CHECKING:
    from raster.scene.posing import Overlay

BLOCK = 16
"""Consecutive ids that share a box, so that after a move few are measured again."""


@dataclass(frozen=True, eq=False)
class Flat:
    """It never changes: an edit or a pose makes a new one, which shares the tree."""

    tree: Tree
    node_transforms: Array
    """(edges, 4, 4) of the node that each edge leads to, at rest."""
    edge_transforms: Array | None
    """(edges, 4, 4), or None while all are the identity."""
    switches: Array
    """(edges, 2) whether each edge is visible, and its node."""
    morph_weights: dict[Node, tuple[float, ...]]
    swapped: dict[Node, Mesh]
    """The nodes that have been given a mesh which stands for the tree's."""
    world: Array
    """(rows, 4, 4) from each row's mesh to the world."""
    visible: Array
    """(rows,) whether the row and all above it are switched on."""
    block_boxes: Array
    """(blocks, 2, 3) the enclosure of each `BLOCK` ids, or NaN until it is measured."""
    overlay: "Overlay | None" = None
    """What a pose puts in place of the nodes' own transforms, switches and morph weights."""

    def shown(self, row: int = 0) -> Array:
        """The visible ids at and below a row."""
        under = self.tree.ids_under(row)
        return int(under.start) + np.flatnonzero(self.visible[self.tree.instances[under]])

    @property
    def meshes(self) -> list[Mesh]:
        """The tree's, and after them the shapes into which this moment has skinned, morphed or swapped some."""
        return self._shapes[0]

    @property
    def mesh(self) -> Array:
        """(ids,) the index in `meshes` of each id's shape."""
        return self._shapes[1]

    @cached
    def _shapes(self) -> tuple[list[Mesh], Array]:
        if not (self.swapped or len(self.tree.rigged)):
            return self.tree.meshes, self.tree.mesh
        from raster.scene.deforming import shapes_of

        return shapes_of(self)

    @cached
    def lineup(self) -> SimpleNamespace:
        """To memoize on: moments that differ only in their transforms share it."""
        return SimpleNamespace()

    @cached
    def mesh_bounds(self) -> Array:
        """(meshes, 2, 3)"""
        deformed = self.meshes[len(self.tree.meshes) :]
        return np.concatenate([self.tree.mesh_bounds, bounds_of(deformed)]) if deformed else self.tree.mesh_bounds

    @cached
    def lights(self) -> tuple[Light, ...]:
        """Those that ride on visible nodes, in the world."""
        if not self.tree.lights:
            return ()
        _, rows = self.tree.rows_within(self.tree.numbers_of(self.tree.lights))
        shining = np.sort(rows[self.visible[rows]]).tolist()
        return tuple(
            filter(None, (self.tree.lights[self.tree.node_at(row)].placed(self.world[row]) for row in shining))
        )

    def edited(self, parts: set[Node | Edge]) -> "Flat":
        """With these nodes and edges read again, and only their subtrees recomputed."""
        tree = self.tree
        # A part that was taken out of the graph still reports.
        nodes = [part for part in parts if isinstance(part, Node) and part in tree.nodes]
        above = [index for node in nodes for index in tree.edges_above[node]]
        edges = [tree.edge_index[part] for part in parts if isinstance(part, Edge) and part in tree.edge_index]
        if not (changed := above + edges):
            return self
        switches, swapped, weights = self.switches.copy(), dict(self.swapped), dict(self.morph_weights)
        switches[changed] = _switches([tree.edges[index] for index in changed])
        for node in nodes:
            swapped.pop(node, None)
            if node.mesh and node.mesh is not tree.node_meshes[tree.nodes[node]]:
                swapped[node] = node.mesh
            if node.morph_weights or node in weights:
                weights[node] = node.morph_weights
        return self._recomposed(
            tree.rows_below(changed),
            node_transforms=_replaced(self.node_transforms, {at: tree.edges[at].node.transform for at in above}),
            edge_transforms=self._edge_transforms({at: tree.edges[at].transform for at in edges}),
            switches=switches,
            morph_weights=weights,
            swapped=swapped,
        )

    def moved(self, edge: Edge, transform: Array) -> "Flat":
        """As if an edge had another transform. The graph is left alone."""
        index = self.tree.edge_index[edge]
        return self._recomposed(
            self.tree.rows_below([index]), edge_transforms=self._edge_transforms({index: transform})
        )

    posed = moved

    def overlaid(self, overlay: "Overlay") -> "Flat":
        """This one, which is at rest, in a pose."""
        return self._recomposed(overlay.rows, overlay=overlay)

    def own_transforms(self, rows: Array) -> tuple[Array, Array]:
        """Of these rows' nodes, in the pose and without their edges: the transforms and the switches."""
        edges = self.tree.edge[rows]
        transforms, switches = self.node_transforms[edges], self.switches[edges, 1]
        if self.overlay:
            is_posed, at = self.overlay.find(rows)
            transforms[is_posed], switches[is_posed] = self.overlay.transforms[at], self.overlay.switches[at]
        return transforms, switches

    def _edge_transforms(self, changes: dict[int, Array]) -> Array | None:
        if self.edge_transforms is not None:
            return _replaced(self.edge_transforms, changes)
        changes = {index: matrix for index, matrix in changes.items() if matrix is not IDENTITY}
        return _replaced(np.broadcast_to(IDENTITY, self.node_transforms.shape), changes) if changes else None

    def _recomposed(self, rows: Array, **changes: Any) -> "Flat":
        """With changes that bear only on these rows, which are in order, and on what is below them."""
        tree = self.tree
        flat = replace(
            self, world=self.world.copy(), visible=self.visible.copy(), block_boxes=self.block_boxes.copy(), **changes
        )
        stale = tree.subtrees(rows)
        # Joints may be anywhere in the graph.
        ids = np.append(np.searchsorted(tree.instances, stale), tree.rigged)
        flat.block_boxes[ids[ids < len(tree.instances)] // BLOCK] = np.nan
        flat._compose(stale[np.argsort(tree.depth[stale], kind="stable")])
        is_rigid = not (self.swapped or flat.swapped or len(tree.rigged))
        if is_rigid and (flat.visible[stale] == self.visible[stale]).all():
            vars(flat)["lineup"] = self.lineup
        return flat

    def _compose(self, rows: Array) -> None:
        """Works out these rows, which are in order of depth, from their parents."""
        edges, parents = self.tree.edge[rows], self.tree.parent[rows]
        world, visible = self.own_transforms(rows)
        visible &= self.switches[edges, 0]
        starts = np.flatnonzero(np.diff(self.tree.depth[rows], prepend=-1, append=-1)).tolist()
        with np.errstate(over="ignore", invalid="ignore"):
            if self.edge_transforms is not None:
                world = self.edge_transforms[edges] @ world
            for level in map(slice, starts, starts[1:]):
                if parents[level.start] >= 0:
                    world[level] = self.world[parents[level]] @ world[level]
                    visible[level] &= self.visible[parents[level]]
                self.world[rows[level]], self.visible[rows[level]] = world[level], visible[level]
        if not np.isfinite(world).all():
            raise ValueError("the scene's transforms multiply to numbers too large to hold")


def flatten(root: Edge, journal: Journal) -> Flat:
    """Expands the graph under `root`, whose parts from now on report their changes to `journal`."""
    sizes = count_nodes(root.node)
    edges = [root, *(edge for node in sizes for edge in node.edges)]
    reference = weakref.ref(journal)
    for part in (*sizes, *edges):
        part.report_to(reference)
    tree = expand(edges, sizes)
    edge_transforms = [edge.transform for edge in edges]
    flat = Flat(
        tree,
        node_transforms=_stacked([edge.node.transform for edge in edges]),
        edge_transforms=_stacked(edge_transforms) if any(each is not IDENTITY for each in edge_transforms) else None,
        switches=_switches(edges),
        morph_weights={node: node.morph_weights for node in sizes if node.morph_weights},
        swapped={},
        world=np.empty((len(tree.edge), 4, 4)),
        visible=np.empty(len(tree.edge), bool),
        block_boxes=np.full((-(-len(tree.instances) // BLOCK), 2, 3), np.nan),
    )
    for rows in tree.levels:
        flat._compose(rows)
    return flat


def _switches(edges: list[Edge]) -> Array:
    return np.column_stack([[edge.visible for edge in edges], [edge.node.visible for edge in edges]])


def _stacked(matrices: list[Array]) -> Array:
    return np.concatenate(matrices).reshape(-1, 4, 4)


def _replaced(matrices: Array, changes: dict[int, Array]) -> Array:
    if changes:
        matrices = matrices.copy()
        matrices[list(changes)] = _stacked(list(changes.values()))
    return matrices
