"""Gaussian splatting as the paper gives it, one splat at a time over the whole image. It shares no code with ours."""

import numpy as np


def harmonic_basis(directions):
    x, y, z = directions.T
    xx, yy, zz = x * x, y * y, z * z
    first = [-0.48860251 * y, 0.48860251 * z, -0.48860251 * x]
    second = [1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (2 * zz - xx - yy), -1.09254843 * x * z]
    third = [-0.59004359 * y * (3 * xx - yy), 2.89061144 * x * y * z, -0.45704580 * y * (4 * zz - xx - yy)]
    third += [0.37317633 * z * (2 * zz - 3 * xx - 3 * yy), -0.45704580 * x * (4 * zz - xx - yy)]
    third += [1.44530572 * z * (xx - yy), -0.59004359 * x * (xx - 3 * yy)]
    return np.stack([*first, *second, 0.54627422 * (xx - yy), *third], axis=1)


def axes_of(splats):
    """(n, 3, 3), an axis in each column."""
    unit = splats.rotations / np.linalg.norm(splats.rotations, axis=1, keepdims=True)
    vector, w, basis = unit[:, None, :3], unit[:, None, 3:], np.eye(3)
    turned = basis + 2 * np.cross(vector, np.cross(vector, basis) + w * basis)
    return turned.transpose(0, 2, 1) * splats.scales[:, None]


def _projected(splats, transform, camera, size):
    to_camera = camera.view_matrix @ transform
    places = splats.vertices @ to_camera[:3, :3].T + to_camera[:3, 3]
    depths, focal = -places[:, 2], size[1] / camera.extent
    w = np.ones(len(depths)) if camera.is_orthographic else depths
    offsets = focal * places[:, :2] * (1, -1) / w[:, None]
    jacobians = np.array([[focal, 0, 0], [0, -focal, 0]]) / w[:, None, None]
    eye = np.linalg.inv(to_camera)
    directions = np.tile(-eye[:3, 2], (len(w), 1))
    if not camera.is_orthographic:
        jacobians[:, :, 2] = np.clip(offsets, -0.65 * np.array(size), 0.65 * np.array(size)) / w[:, None]
        directions = splats.vertices - eye[:3, 3]
    spans = jacobians @ to_camera[:3, :3] @ axes_of(splats)
    sharp = spans @ spans.transpose(0, 2, 1)
    blurred = sharp + 0.3 * np.eye(2)
    opacities = splats.opacities * (np.sqrt(np.linalg.det(sharp) / np.linalg.det(blurred)) if splats.antialiased else 1)
    basis = harmonic_basis(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    colors = splats.tints + np.einsum("nct,nt->nc", splats.harmonics, basis[:, : splats.harmonics.shape[2]])
    return zip(depths, offsets + np.array(size) / 2, np.linalg.inv(blurred), opacities, colors.clip(0), strict=True)


def splat(placed, camera, size, wall=np.inf):
    """(splats, transform) pairs → sRGB times alpha, transmittance, and the depth, id and number at which it halves."""
    every = [
        (*each, instance, number)
        for instance, (splats, transform) in enumerate(placed)
        for number, each in enumerate(_projected(splats, transform, camera, size))
    ]
    y, x = np.indices(size[::-1]) + 0.5
    color, clear, solid = np.zeros((*x.shape, 3)), np.ones(x.shape), np.tile([np.inf, -1, -1], (*x.shape, 1))
    for depth, centre, conic, opacity, tint, instance, number in sorted(every, key=lambda each: each[0]):
        if (camera.near or 0) < depth < (camera.far or np.inf):
            dx, dy = x - centre[0], y - centre[1]
            alpha = opacity * np.exp(-(conic[0, 0] * dx * dx + 2 * conic[0, 1] * dx * dy + conic[1, 1] * dy * dy) / 2)
            alpha = np.where((alpha >= 1 / 255) & (depth < wall), np.minimum(alpha, 0.99), 0)
            color += (clear * alpha)[..., None] * tint
            solid[(clear >= 0.5) & (clear * (1 - alpha) < 0.5)] = depth, instance, number
            clear *= 1 - alpha
    return color, clear, *solid.transpose(2, 0, 1)
