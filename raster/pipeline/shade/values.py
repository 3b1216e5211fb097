"""Numbers at the vertices, which are interpolated before they become colours."""

from raster.jit.lanes import Floats, Ints, Triple
from raster.jit.memory import gather
from raster.jit.simd import clamp, dot, from_bits, maximum, select, whole_number
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import ONE, stage
from raster.pipeline.vectors import channels, decoded
from raster.scene.colormap import LEVELS, UNKNOWN_PLACE


@stage("tint", "tint_alpha")
def mapped_values(
    packet: Packet,
    vertex_a: Ints,
    vertex_b: Ints,
    vertex_c: Ints,
    barycentrics: Triple,
    earlier: Triple = ONE,
    earlier_alpha: Floats = ONE,
) -> tuple[Triple, Floats]:
    """A face with a corner that has no value is grey all over."""
    geometry = packet.draw.geometry
    a, b, c = (from_bits(gather(geometry.colors, vertex)) for vertex in (vertex_a, vertex_b, vertex_c))
    level = whole_number(clamp(a + dot(barycentrics, Triple(a, b, c) - a) - 0.5, 0.0, LEVELS - 1.0))
    # Lanes that show nothing may hold anything.
    row = select(maximum(maximum(a, b), c) >= UNKNOWN_PLACE, LEVELS, level & LEVELS)
    color, alpha = channels(gather(geometry.face_colors, row))
    return earlier * decoded(color), earlier_alpha * alpha
