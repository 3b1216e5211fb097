"""What both kinds of file hold, and the meshes that show it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.common.colors import unit_colors, visible
from raster.formats.common.corners import as_indices, bad_index
from raster.formats.common.parts import Faces, Vertices, meshes_of
from raster.formats.source import Source
from raster.formats.vtk.cells import POLYHEDRON, Cells, outer_surface
from raster.jit.kernel import kernel
from raster.jit.types import I64
from raster.scene.colormap import scale_for, span_of
from raster.scene.mesh import Mesh

_HIDDEN_CELL = 32


@dataclass(frozen=True)
class Attribute:
    name: str
    role: str
    """"scalars", "colors" or "normals" if the file says so."""
    on_cells: bool
    width: int
    values: Callable[[], Array]
    """Flat. Only those that show are decoded."""


@dataclass
class Dataset:
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    groups: list[Cells] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    cell_count: int = 0
    rows: Array | None = None
    """Where `points` are only some of a grid's, their rows in the point data."""

    def add(self, kinds: int | Array, nodes: Array, sizes: Array) -> None:
        """Cells of one type, or with a type for each. A polyhedron's nodes are counted faces, after their count."""
        if sizes.min(initial=0) < 0 or sizes.max(initial=0) > len(nodes) or sizes.sum() != len(nodes):
            raise ValueError("the cells' sizes do not add up to their list of points")
        if np.ndim(kinds) and np.size(kinds) != len(sizes):
            raise ValueError(f"there are {len(sizes):,} cells, and {np.size(kinds):,} types for them")
        cells = Cells(0, nodes, sizes, np.arange(self.cell_count, self.cell_count + len(sizes)))
        self.cell_count += len(sizes)
        types = np.atleast_1d(kinds).astype(np.uint8)
        present = np.flatnonzero(np.bincount(types)).tolist() if len(sizes) else []
        for kind in present:
            group = cells if len(present) == 1 else cells.chosen(kind, np.flatnonzero(types == kind))
            group.kind = kind
            self.groups.append(polyhedra(group) if kind == POLYHEDRON else group)


def polyhedra(cells: Cells) -> Cells:
    starts = (np.cumsum(cells.sizes) - cells.sizes)[cells.sizes > 0]
    counts = cells.nodes[starts].astype(np.int64)
    nodes, sizes = counted_lists(np.delete(cells.nodes, starts), int(counts.sum()))
    return Cells(POLYHEDRON, nodes, sizes, np.repeat(cells.numbers[cells.sizes > 0], counts))


def counted_lists(values: Array, count: int) -> tuple[Array, Array]:
    """Lists that each start with their length → their flat items, and their lengths."""
    if not 0 <= count <= len(values):
        raise ValueError(f"{len(values):,} numbers cannot hold {count:,} cells")
    step = len(values) // max(count, 1)
    if count and step * count == len(values) and (values[::step] == step - 1).all():
        return values.reshape(count, step)[:, 1:].reshape(-1), np.full(count, step - 1)
    starts = np.empty(count + 1, np.int64)
    if not _find_lists(values.astype(np.int64), starts):
        raise ValueError("the cells' sizes do not add up to their list of points")
    sizes = np.diff(starts) - 1
    return values.take(ranges(starts[:-1] + 1, sizes)), sizes


@kernel
def _find_lists(values: I64, starts: I64) -> bool:
    at = starts[0] = 0
    for index in range(1, len(starts)):
        if at >= len(values) or not 0 <= values[at] < len(values) - at:
            return False
        at = starts[index] = at + 1 + values[at]
    return True


def dataset_meshes(source: Source, datasets: list[Dataset]) -> list[Mesh]:
    """The pieces of one file, on one scale of colours."""
    shown = [_shown(dataset) for dataset in datasets]
    spans = [span_of(values) for values, _ in filter(None, shown) if values.ndim == 1 and len(values)]
    span = float(np.min(spans or 0)), float(np.max(spans or 0))
    return [mesh for piece in zip(datasets, shown, strict=True) for mesh in _meshes(source, *piece, span)]


def _shown(dataset: Dataset) -> tuple[Array, Attribute] | None:
    """Values (n,) or colours (n, 3 or 4), and where they are from. The file's own scalars come first."""
    usable = [item for item in dataset.attributes if item.role != "normals" and not item.name.startswith("vtk")]
    usable = [item for item in usable if item.role or item.width == 1]
    if not usable:
        return None
    item = min(usable, key=lambda item: (not item.role, item.on_cells))
    values = _rows(dataset, item)
    if item.width in (3, 4) and values.dtype == np.uint8:
        return visible(values), item
    if item.width in (3, 4) and item.role == "colors":
        return unit_colors(values), item
    return values[:, 0] if item.width == 1 else np.linalg.norm(values, axis=1), item


def _rows(dataset: Dataset, item: Attribute) -> Array:
    values, rows = item.values().reshape(-1, item.width), None if item.on_cells else dataset.rows
    needed = dataset.cell_count if item.on_cells else len(dataset.points) if rows is None else rows[-1] + 1
    if len(values) < needed:
        raise ValueError(f"the array {item.name!r} has {len(values):,} of the {needed:,} values that it needs")
    return values[:needed] if rows is None else values[rows]


def _meshes(
    source: Source, dataset: Dataset, shown: tuple[Array, Attribute] | None, span: tuple[float, float]
) -> Iterator[Mesh]:
    points = dataset.points.astype(np.float32 if dataset.points.dtype.str[1:] == "f4" else np.float64, copy=False)
    faces, owners = _faces(source, dataset)
    values = shown[0] if shown and (shown[0].ndim == 2 or span[0] < span[1]) else None
    on_cells, label = (shown[1].on_cells, shown[1].name) if shown else (False, "")
    scale = None if values is None or values.ndim == 2 else scale_for(values, None, span, label)
    normals = next((item for item in dataset.attributes if item.role == "normals" and not item.on_cells), None)
    vertices = Vertices(points, _rows(dataset, normals) if normals else None)
    if faces and values is not None and on_cells:
        faces = Faces(faces.corners, faces.sides, scale.colors(values[owners]) if scale else values[owners])
    values = None if on_cells else values
    # Most of a volume's points are inside it.
    if faces and len(faces.corners) < 4 * len(points):
        used = np.zeros(len(points), bool)
        used[faces.corners] = True
        rows, numbers = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1
        vertices, faces = vertices.take(rows), Faces(numbers[faces.corners], faces.sides, faces.colors)
        values = None if values is None else values[rows]
    for mesh in meshes_of(vertices, faces):
        if values is None:
            yield mesh._having(color_scale=scale) if scale and faces else mesh
        else:
            yield mesh.with_values(values, span, label=label, bar=False) if scale else mesh.with_colors(values)


def _unhidden(dataset: Dataset) -> list[Cells]:
    ghosts = next((item for item in dataset.attributes if item.on_cells and item.name.lower() == "vtkghosttype"), None)
    if ghosts is None:
        return dataset.groups
    shows = _rows(dataset, ghosts)[:, 0].astype(np.uint8) & _HIDDEN_CELL == 0
    return [cells.chosen(cells.kind, np.flatnonzero(shows[cells.numbers])) for cells in dataset.groups]


def _faces(source: Source, dataset: Dataset) -> tuple[Faces | None, Array]:
    """With the cell that each belongs to. Points with no cells are a cloud."""
    for cells in dataset.groups:
        nodes, wrong = as_indices(cells.nodes, len(dataset.points))
        if wrong is not None:
            raise ValueError(bad_index(cells.nodes[wrong], len(dataset.points), what="point"))
        cells.nodes = nodes
    surface = outer_surface(_unhidden(dataset), len(dataset.points))
    for kind in surface.unknown:
        source.warn(f"the cells of type {kind} are left out")
    if not surface.patches:
        return None, np.zeros(0, int)
    corners, sides, owners = (
        parts[0] if len(parts) == 1 else np.concatenate(parts) for parts in zip(*surface.patches, strict=True)
    )
    return Faces(corners, sides), owners
