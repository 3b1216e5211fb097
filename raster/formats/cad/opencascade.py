"""Only the child process imports this module, and with it the library."""

import os
import sys
import tempfile
from typing import Any

# cascadio would import it, for longer than most files take.
sys.modules.setdefault("trimesh", None)  # type: ignore[arg-type]
import cascadio  # noqa: E402

_DEFLECTION = 0.005
"""As a fraction of each edge's size, so that a watch and a ship come out equally smooth."""
_ANGLE = 0.35
"""Radians, which gives a circle 36 sides or more."""


def to_glb(text: bytes, kind: Any) -> tuple[bytes, bool]:
    """Also whether OpenCASCADE skipped what it could not parse, which it only prints."""
    with tempfile.TemporaryFile() as printed, open(os.dup(1), "wb") as usual:
        os.dup2(printed.fileno(), 1)
        glb = cascadio.load(text, kind, _DEFLECTION, _ANGLE, tol_relative=True)
        os.dup2(usual.fileno(), 1)
        printed.seek(0)
        return glb, b"ERR" in printed.read(1 << 20)
