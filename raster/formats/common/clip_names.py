"""Finding the clip that someone has typed."""

from collections.abc import Sequence

from raster.scene.clips import Clip, find_clip


def clip_named(clips: Sequence[Clip], typed: str | None) -> Clip | None:
    """By its name in any letter case, or else its number from 0; None for "none". If nothing is typed, the first."""
    named = [clip for clip in clips if clip.name == typed]
    if named := named or [clip for clip in clips if typed and clip.name.lower() == typed.lower()]:
        return named[0]
    if typed and typed.lower() == "none":
        return None
    try:
        return find_clip(clips, 0 if typed is None else int(typed) if typed.isdecimal() else typed)
    except LookupError as error:
        raise ValueError(error.args[0]) from None
