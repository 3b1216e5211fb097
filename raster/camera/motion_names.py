"""The motions' names and defaults, apart from their code so that `--help` does not wait for numpy."""

from raster.options import suggestion

MOTIONS = ("orbit", "drive-by", "dolly-zoom", "spin", "explode")
NO_MOTION = "none"
DEFAULT_MOTION = "orbit"
DEFAULT_FRAMES = 100
DEFAULT_FPS = 25.0


def is_motion_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def check_motion(name: str, ellipse: float = 1.0) -> None:
    if name not in (*MOTIONS, NO_MOTION) and not is_motion_file(name):
        hint = suggestion(name.lower(), MOTIONS) or f"; use {', '.join(MOTIONS)}, none or a .toml file"
        raise ValueError(f"there is no motion {name!r}{hint}")
    if not 0.01 <= ellipse <= 100:
        raise ValueError(f"an ellipse's ratio runs from 0.01 to 100, not {ellipse}")
    if ellipse != 1 and name != "orbit":
        raise ValueError(f"only an orbit can be an ellipse, not {name}")
