"""STEP and IGES, which OpenCASCADE tessellates."""

from raster.formats.source import Source


def convert(_: Source, text: bytes, kind: str) -> tuple[bytes, bool]:
    """For the child process, which is spared importing the rest of this package."""
    from raster.formats.cad.opencascade import to_glb

    return to_glb(text, kind)
