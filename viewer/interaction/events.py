"""What the user can do. Keys and buttons have the key map's names, and positions are pixels from the top left."""

from dataclasses import dataclass
from pathlib import Path

from raster.options import Size
from viewer.interaction.metrics import Metrics

Point = tuple[int, int]


@dataclass(frozen=True)
class KeyDown:
    key: str
    modifiers: frozenset[str] = frozenset()
    typed: str = ""
    repeated: bool = False
    """Whether the key has been down all along."""
    brief: bool = False
    """No `KeyUp` will follow, as in a terminal. Each such press holds a flight key for a moment."""


@dataclass(frozen=True)
class KeyUp:
    key: str
    modifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pad:
    """One of a gamepad's controls has moved. Each way that a stick goes is a control of its own."""

    control: str
    amount: float
    """From 0, at rest, to 1."""


@dataclass(frozen=True)
class KeyboardLayout:
    keys_at: dict[str, str]
    """The key that is where a US keyboard has each letter."""


@dataclass(frozen=True)
class MouseDown:
    button: str
    position: Point
    modifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class MouseUp:
    button: str
    position: Point


@dataclass(frozen=True)
class MouseMove:
    position: Point
    step: Point = (0, 0)
    """How far the mouse went, which is all there is to know while mouse-look holds the cursor."""


@dataclass(frozen=True)
class Wheel:
    notches: float
    """Positive away from the user."""
    modifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Resize:
    size: Size
    metrics: Metrics | None = None
    """None if they are as they were."""


@dataclass(frozen=True)
class Drop:
    files: tuple[Path, ...]


@dataclass(frozen=True)
class Act:
    """What a key would do, by its name in the key map."""

    action: str


@dataclass(frozen=True)
class FocusLost:
    pass


@dataclass(frozen=True)
class Close:
    pass


Event = (
    (KeyDown | KeyUp | Pad | KeyboardLayout | Act)
    | (MouseDown | MouseUp | MouseMove | Wheel)
    | (Resize | Drop | FocusLost | Close)
)
