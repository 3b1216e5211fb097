"""Zoetrope's application: the command line, batch runs, and the viewer in a window, a terminal or a notebook."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from viewer.front_ends import show as show

__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """`show` is imported on first use, since every command comes through here."""
    if name != "show":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from viewer.front_ends import show

    return show
