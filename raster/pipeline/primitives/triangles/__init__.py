"""Triangles."""

from raster.pipeline.primitives import Primitive
from raster.pipeline.primitives.corners import CORNER_PROVIDERS
from raster.pipeline.primitives.triangles import interpolate, scan
from raster.pipeline.primitives.triangles.frames import face_normal
from raster.pipeline.primitives.triangles.gouraud import vertex_light_of
from raster.pipeline.primitives.triangles.planes import planes_of
from raster.pipeline.primitives.triangles.tangents import tangent_planes_of
from raster.pipeline.shade.diagrams import cover_edges

PRIMITIVE = Primitive(
    scans=(scan.scan_triangles, scan.scan_layered_triangles),
    interpolators=(
        interpolate.interpolate_normal,
        interpolate.interpolate_barycentrics,
        interpolate.interpolate_with_slopes,
    ),
    from_planes=(interpolate.normal_from_planes, interpolate.uv_from_planes),
    providers={
        **CORNER_PROVIDERS,
        "face_normal": face_normal,
        "edge_cover": cover_edges,
    },
    uniforms={
        "planes": planes_of,
        "tangent_planes": tangent_planes_of,
        "vertex_light": vertex_light_of,
        "shadowed_vertex_light": lambda canvas: vertex_light_of(canvas, 0.0),
    },
)
