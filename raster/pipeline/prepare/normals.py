"""Normals from positions, eight at a time. A vertex's is the sum of its faces', weighted by their areas and by their
angles at it (Thürmer and Wüthrich, 1998)."""

import math

import numpy as np

from raster.arrays import Array
from raster.jit.kernel import kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import gather, load_rows, store_rows
from raster.jit.simd import dot, floats, greatest, lane_numbers, minimum, polynomial, select, sqrt, triple
from raster.jit.types import F32, I32, LANES, F32x2, I32x2
from raster.pipeline.prepare.creases import Fans
from raster.pipeline.prepare.sharing import share
from raster.pipeline.prepare.triples import area_normal, gather_vectors, unit

NO_ROWS = np.empty((0, 4), np.float32)


def rows_of_four(count: int) -> Array:
    """With room for a vector to write past the end."""
    return np.empty((count + LANES, 4), np.float32)


def face_normals(points: Array, faces: Array, threads: int = 1, angles: Array = NO_ROWS) -> Array:
    """Rows of x, y and z, each twice its face's area long. Given `angles`, fills them in, and adds each length."""
    normals = rows_of_four(len(faces))
    share(threads, len(faces), _face_normals, points, faces, normals, angles)
    return normals


def fan_normals(fans: Fans, of_faces: Array, threads: int) -> Array:
    """Rows of four, of any length."""
    normals = rows_of_four(fans.count)
    share(threads, fans.count, _sum_fans, fans.spans, fans.faces, fans.angles, of_faces, normals)
    return normals


@inline
def _angle_between(a: Triple, b: Triple) -> Floats:
    """Of unit vectors: arccos, to 1e-4 (Abramowitz and Stegun, 4.4.45)."""
    cosine = dot(a, b)
    size = minimum(abs(cosine), 1.0)
    acute = sqrt(1.0 - size) * polynomial(size, (-0.0187293, 0.0742610, -0.2121144, 1.5707288))
    return select(cosine >= 0.0, acute, math.pi - acute)  # type: ignore[no-any-return]


@kernel
def _face_normals(points: F32x2, faces: I32x2, normals: F32x2, angles: F32x2, start: int, end: int) -> None:
    for first in range(start, end, LANES):
        corners = minimum(lane_numbers() + first, end - 1) * 3
        a = gather_vectors(points, gather(faces, corners), 3)
        b = gather_vectors(points, gather(faces, corners + 1), 3)
        c = gather_vectors(points, gather(faces, corners + 2), 3)
        normal, length = area_normal(a, b, c), floats(0.0)
        if len(angles):
            length = dot(normal, unit(normal))
            ab, bc, ca = unit(b - a), unit(c - b), unit(a - c)
            store_rows(
                angles, first, 1, _angle_between(ab, -ca), _angle_between(bc, -ab), _angle_between(ca, -bc), length
            )
        store_rows(normals, first, 1, normal.x, normal.y, normal.z, length)


@kernel
def _sum_fans(spans: I32x2, faces: I32, angles: F32, of_faces: F32x2, normals: F32x2, start: int, end: int) -> None:
    for first in range(start, end, LANES):
        starts, counts, members, _ = load_rows(spans, first)
        normal = triple(0.0, 0.0, 0.0)
        # Each lane steps through its own fan, until the longest ends.
        for step in range(greatest(counts)):
            is_member = (counts > step) & ((members >> (step & 31) & 1) == 1)
            at = select(is_member, starts + step, starts)
            normal += gather_vectors(of_faces, gather(faces, at), 4) * select(is_member, gather(angles, at), 0.0)
        store_rows(normals, first, 1, normal.x, normal.y, normal.z, floats(0.0))
