from raster.formats.ifc.elements import read

__all__ = ["read"]
