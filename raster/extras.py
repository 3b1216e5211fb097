"""Libraries that only some files and jobs need, and the line that says how to get them."""

from importlib.util import find_spec

EXTRAS = {
    "cad": {"cascadio": "cascadio"},
    "cluster": {"distributed": "distributed"},
    "draco": {"DracoPy": "DracoPy"},
    "exr": {"OpenEXR": "OpenEXR"},
    "ifc": {"ifclite_geom": "ifclite-geom"},
    "meshopt": {"meshopt": "meshopt"},
    "mp4": {"imageio_ffmpeg": "imageio-ffmpeg"},
    "notebook": {"anywidget": "anywidget"},
    "rhino": {"rhino3dm": "rhino3dm"},
    "scans": {"cramjam": "cramjam", "lazrs": "lazrs"},
    "usd": {"pxr": "usd-core"},
}
"""Each extra of pyproject.toml: its modules, and the package that holds each."""


def is_installed(extra: str) -> bool:
    """Without importing it, which can take seconds."""
    try:
        return all(map(find_spec, EXTRAS[extra]))
    except ImportError:
        return False


def how_to_install(extra: str, what: str) -> str:
    """Names the packages themselves, which is right however Zoetrope was installed."""
    packages = " ".join(dict.fromkeys(EXTRAS[extra].values()))
    return f"{what} needs the extra zoetrope[{extra}]: pip install {packages}"
