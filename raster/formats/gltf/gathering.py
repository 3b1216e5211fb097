"""Reading thousands of small accessors of one type into one array."""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array, ranges
from raster.formats.gltf.document import Document, Json, element_of

_LARGEST = 1 << 31


def column(items: Sequence[Json], name: str, default: int | None = None) -> Array:
    """Their counts, sizes or offsets. These are small enough to multiply."""
    values = np.array([item.get(name, default) for item in items])
    if values.dtype.kind != "i" or values.ndim != 1 or values.min() < 0 or values.max() >= _LARGEST:
        raise ValueError(f"some {name} is not a whole number")
    return values.astype(np.int64)


def gathered(document: Document, accessors: Sequence[Json], firsts: Array, counts: Array) -> Array:
    """A run of rows from each, end to end. None is sparse. A ValueError does not say which is at fault."""
    kind, width = element_of(accessors[0])
    size, numbers = width * kind.itemsize, column(accessors, "bufferView")
    document.source.budget.spend(int(counts.sum()) * size, "these accessors")
    views = [document.item("bufferViews", number) for number in numbers.tolist()]
    offsets = column(accessors, "byteOffset", 0)
    strides, lengths = column(views, "byteStride", 0), column(views, "byteLength")
    strides[strides == 0] = size
    # A compressed view has bytes of its own, and is given a negative number. The others lie in a buffer.
    is_packed = np.array(["extensions" in view for view in views])
    stores = np.where(is_packed, ~numbers, column(views, "buffer"))
    view_starts = np.where(is_packed, 0, column(views, "byteOffset", 0))
    if (offsets + (column(accessors, "count") - 1) * strides + size > lengths).any():
        raise ValueError("some accessor runs past its view")
    places = np.repeat(view_starts + offsets, counts) + ranges(firsts, counts) * np.repeat(strides, counts)
    rows, row_starts, order = np.empty(len(places), f"V{size}"), np.cumsum(counts) - counts, np.argsort(stores)
    for members in np.split(order, 1 + np.flatnonzero(np.diff(stores[order]))):
        store = int(stores[members[0]])
        data = document.view(~store) if store < 0 else document.buffer(store)
        if (view_starts[members] + lengths[members]).max() > len(data):
            raise ValueError("some view runs past its buffer")
        at = slice(None) if len(members) == len(stores) else ranges(row_starts[members], counts[members])
        rows[at] = np.ndarray(len(data) - size + 1, rows.dtype, data, 0, (1,))[places[at]]
    return rows.view(kind).reshape(-1, width)
