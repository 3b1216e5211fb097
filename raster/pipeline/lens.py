"""A frame's projection, as kernels read it.

Clip space is (X, Y, Q, W). X/W and Y/W are image coordinates. Q/W is *nearness*: it is positive, grows toward the eye
and is linear across the image, and so the Z-buffer holds it. Camera space is scaled so that the scene is about 1 away.
"""

from typing import Annotated, Any

from raster.jit.lanes import Floats, Triple, inline
from raster.jit.simd import ints, select, triple
from raster.jit.struct import Struct
from raster.jit.types import F32, F64


class Lens(Struct):
    width: int
    height: int
    to_clip: Annotated[F64, (4, 4)]
    """From camera space."""
    is_perspective: int
    nearest: float
    farthest: float
    """The nearness of the clip planes."""
    ray: Annotated[F32, (4,)]
    """Scale and offset from image x, and from image y, to camera space at W = 1."""
    view_ray: Annotated[F32, (4,)]
    """Likewise, to a vector toward the eye whose z is 1."""
    zero_depth: float
    """The depth at which an orthographic camera's nearness is zero."""
    unit: float
    """Scene units in one of camera space."""
    front: float
    back: float
    """The depths that the scene spans."""
    footprint: float
    """The area, in pixels, over which a texture is filtered."""


@inline
def by_projection(lens: Lens, perspective: Any, orthographic: Any) -> Any:
    return select(ints(lens.is_perspective) != 0, perspective, orthographic)


@inline
def depth_at(lens: Lens, nearness: Floats) -> Floats:
    return by_projection(lens, 1.0 / nearness, lens.zero_depth - nearness)  # type: ignore[no-any-return]


@inline
def position_at(lens: Lens, x: Floats, y: Floats, depth: Floats) -> Triple:
    """In camera space."""
    w = by_projection(lens, depth, 1.0)
    return triple((x * lens.ray[0] + lens.ray[1]) * w, (y * lens.ray[2] + lens.ray[3]) * w, -depth)


@inline
def toward_eye(lens: Lens, x: Floats, y: Floats) -> Triple:
    """With a z of 1."""
    return triple(x * lens.view_ray[0] + lens.view_ray[1], y * lens.view_ray[2] + lens.view_ray[3], 1.0)


@inline
def lifted(lens: Lens, nearness: Floats, pixels: Any) -> Floats:
    """Moved toward the eye by the width of so many pixels."""
    return nearness + by_projection(lens, nearness, 1.0) * (abs(lens.ray[2]) * pixels)  # type: ignore[no-any-return]


@inline
def image_position(lens: Lens, position: Triple) -> tuple[Floats, Floats]:
    """From camera space."""
    w = by_projection(lens, -position.z, 1.0)
    return (position.x / w - lens.ray[1]) / lens.ray[0], (position.y / w - lens.ray[3]) / lens.ray[2]
