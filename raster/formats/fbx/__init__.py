from raster.formats.fbx.nodes import read

__all__ = ["read"]
