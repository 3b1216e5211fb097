"""A triangle's own normal, in camera space."""

from raster.jit.lanes import Triple
from raster.jit.simd import cross, dot, normalized, select
from raster.pipeline.cull.record import Visible
from raster.pipeline.lens import Lens, toward_eye
from raster.pipeline.primitives.corners import corner_rows
from raster.pipeline.primitives.triangles.planes import corners_of
from raster.pipeline.shade.record import Packet
from raster.pipeline.shade.stage import stage
from raster.pipeline.vectors import rotated


@stage("face_normal")
def face_normal(lens: Lens, visible: Visible, packet: Packet) -> Triple:
    geometry = packet.draw.geometry
    a, b, c = corners_of(geometry, corner_rows(visible.items, geometry, packet.ids))[0]
    normal = normalized(rotated(packet.draw.normal_matrix, cross(normalized(b - a), normalized(c - a))))
    return normal * select(dot(normal, toward_eye(lens, packet.x, packet.y)) < 0.0, -1.0, 1.0)  # type: ignore[no-any-return]
