"""Models' transforms, for many models at once.

With Rp and Sp the pivots and Roff and Soff their offsets, a model's matrix is

    T · Roff · Rp · Rpre · R · Rpost⁻¹ · Rp⁻¹ · Soff · Sp · S · Sp⁻¹
"""

from collections.abc import Sequence

import numpy as np

from raster.arrays import Array
from raster.formats.fbx.columns import triples
from raster.formats.fbx.document import ONES, ZEROS, Object

PROPERTIES = (
    *("Lcl Translation", "Lcl Rotation", "PreRotation", "PostRotation", "Lcl Scaling"),
    *("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"),
)
TRANSLATION, ROTATION, PRE, POST, SCALING, ROTATION_OFFSET, ROTATION_PIVOT, SCALING_OFFSET, SCALING_PIVOT = range(9)
_GEOMETRIC = ("GeometricTranslation", "GeometricRotation", "GeometricScaling")
_DEFAULTS = dict.fromkeys((*PROPERTIES, *_GEOMETRIC, "RotationOrder", "RotationSpaceForLimitOnly"), ZEROS)
_DEFAULTS |= dict.fromkeys(("Lcl Scaling", "GeometricScaling", "RotationActive", "InheritType", "Visibility"), ONES)
_ORDERS = np.array([["XYZ".index(axis) for axis in order] for order in ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX")])
"""The axes that each RotationOrder turns about, first to last."""
_SCALE_BY_AXIS, _SCALE_AS_MATRIX, _SKIP_PARENT_SCALE = range(3)
"""InheritType: RrSs, RSrs and Rrs. The last is Maya's "segment scale compensate"."""


def euler_matrices(degrees: Array, orders: Array | None = None) -> Array:
    """(n, 3) angles about x, y and z, and (n,) RotationOrder → (n, 3, 3)."""
    radians = np.radians(degrees)
    cos, sin, turns = np.cos(radians), np.sin(radians), np.zeros((len(degrees), 3, 3, 3))
    axis, after, before = [0, 1, 2], [1, 2, 0], [2, 0, 1]
    turns[:, axis, axis, axis] = 1
    turns[:, axis, after, after] = turns[:, axis, before, before] = cos
    turns[:, axis, before, after], turns[:, axis, after, before] = sin, -sin
    if orders is not None and orders.any():
        turns = turns[np.arange(len(turns))[:, None], _ORDERS[orders]]
    product: Array = turns[:, 2] @ turns[:, 1] @ turns[:, 0]
    return product


def _geometric_matrices(shifts: Array, angles: Array, scales: Array) -> dict[int, Array]:
    if not len(rows := np.flatnonzero(np.hstack([shifts, angles, scales - 1]).any(axis=1))):
        return {}
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = euler_matrices(angles[rows]) * scales[rows, None], shifts[rows]
    return dict(zip(rows.tolist(), matrices, strict=True))


class Hierarchy:
    """`parents` holds each model's parent's place among them, or −1. There is no cycle."""

    def __init__(self, models: Sequence[Object], parents: Sequence[int]) -> None:
        given = triples(models, _DEFAULTS)
        self.rest = np.stack([given[name] for name in PROPERTIES], axis=1)
        """(n, PROPERTIES, 3)"""
        self.offsets = _geometric_matrices(*(given[name] for name in _GEOMETRIC))
        """By a model's place, what moves its own mesh and not its children, if anything does."""
        self.visibility, orders, modes = (given[name][:, 0] for name in ("Visibility", "RotationOrder", "InheritType"))
        self._has_axes = (given["RotationActive"][:, 0] != 0) & (given["RotationSpaceForLimitOnly"][:, 0] == 0)
        """Whether the rotation order and the pre- and post-rotation apply."""
        self.orders = np.where(self._has_axes & (orders > 0) & (orders < len(_ORDERS)), orders, 0).astype(int)
        self._parents = np.array(parents, int)
        self.is_unusual = np.isin(modes, (_SCALE_BY_AXIS, _SKIP_PARENT_SCALE)) & (self._parents >= 0)
        """Where the world matrix is not the parent's times the plain formula."""
        # The ancestor whose scale joins each model's own, axis by axis. The extra −1 is what −1 leads to.
        self._donors = np.append(np.where(self.is_unusual, self._parents, -1), -1)
        skips = np.append(self.is_unusual & (modes == _SKIP_PARENT_SCALE), False)
        while skips.any():
            self._donors[skips], skips[skips] = self._donors[self._donors[skips]], skips[self._donors[skips]]

    def turns(self, values: Array, rows: Array) -> Array:
        """(rows, 3, 3): R alone."""
        return euler_matrices(values[rows, ROTATION], self.orders[rows])

    def matrices(self, values: Array, rows: Array, turns: Array | None = None) -> Array:
        """(rows, 4, 4) from models to their parents, for `values` like `rest`. `turns` stands in for R."""
        own = values[rows]
        linear = self.turns(values, rows) if turns is None else turns
        axes = own[:, PRE : POST + 1] * self._has_axes[rows, None, None]
        if axes.any():
            pre, post = euler_matrices(axes.reshape(-1, 3)).reshape(-1, 2, 3, 3).swapaxes(0, 1)
            linear = pre @ linear @ post.swapaxes(1, 2)
        scale = own[:, SCALING]
        arm = own[:, SCALING_OFFSET] + own[:, SCALING_PIVOT] * (1 - scale) - own[:, ROTATION_PIVOT]
        matrices = np.zeros((len(rows), 4, 4))
        matrices[:, 3, 3], matrices[:, :3, 3] = 1, (linear @ arm[..., None])[..., 0]
        matrices[:, :3, 3] += own[:, TRANSLATION] + own[:, ROTATION_OFFSET] + own[:, ROTATION_PIVOT]
        if self.is_unusual.any():
            # The parent's scale is undone before the rotation, and what is inherited goes in after it.
            scales = self._whole_scales(values[:, SCALING])
            undone = scales[np.where(self.is_unusual[rows], self._parents[rows], -1)]
            linear, scale = linear / np.where(undone == 0, 1, undone)[:, :, None], scales[rows]
        matrices[:, :3, :3] = linear * scale[:, None]
        return matrices

    def _whole_scales(self, own: Array) -> Array:
        """(n + 1, 3): each model's scale times its donor's, and so on up. Each pass doubles the reach."""
        scales, donors = np.vstack([own, ONES]), self._donors
        while donors.max() >= 0:
            scales, donors = scales * scales[donors], donors[donors]
        return scales
