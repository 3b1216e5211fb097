"""Many transforms at once, as their parts: each stretches, then rotates, then translates."""

import numpy as np

from raster.arrays import Array


def composed(translations: Array, quaternions: Array, stretches: Array) -> Array:
    """(n, 3), (n, 4) of any length, and (n, 3, 3) or the (n, 3) scales along the axes → (n, 4, 4)."""
    x, y, z, w = np.ascontiguousarray(quaternions.T, np.float64)
    twice = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-30)
    xx, yy, zz, xy, xz, yz, wx, wy, wz = twice * np.array(
        [x * x, y * y, z * z, x * y, x * z, y * z, w * x, w * y, w * z]
    )
    cells = [1 - yy - zz, xy - wz, xz + wy, xy + wz, 1 - xx - zz, yz - wx, xz - wy, yz + wx, 1 - xx - yy]
    rotations = np.ascontiguousarray(np.transpose(cells)).reshape(-1, 3, 3)
    matrices = np.zeros((len(x), 4, 4))
    matrices[:, :3, :3] = rotations @ stretches if stretches.ndim == 3 else rotations * stretches[:, None]
    matrices[:, :3, 3], matrices[:, 3, 3] = translations, 1
    return matrices


def decomposed(matrices: Array) -> tuple[Array, Array, Array]:
    """The reverse, by polar decomposition (Shoemake and Duff, 1992). A mirror goes to the stretch's x."""
    linear = matrices[:, :3, :3]
    left, _, right = np.linalg.svd(linear)
    rotations = left @ right
    rotations[np.linalg.det(rotations) < 0, :, 0] *= -1
    return matrices[:, :3, 3].copy(), _quaternions(rotations), rotations.transpose(0, 2, 1) @ linear


def _quaternions(rotations: Array) -> Array:
    """Each row of `products` is the quaternion times one of its parts. The largest is best (Shepperd, 1978)."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotations.transpose(1, 2, 0)
    products = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    quaternions: Array = products[products.diagonal().argmax(axis=1), :, np.arange(len(rotations))]
    return quaternions
