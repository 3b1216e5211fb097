"""A window that shows one finished image."""

import time

import pygame

from raster.arrays import Array
from raster.output.pixels import is_opaque, rgba_copy
from viewer.commands.console import printable
from viewer.interaction.events import Close, Event, KeyDown, MouseMove
from viewer.interaction.overlay.kit import INK
from viewer.window.display import display, open_window, show_pixels
from viewer.window.inputs import Inputs

_POLL = 1 / 30


def show_image(rgba: Array, title: str) -> None:
    """Shows (h, w, 3 or 4) uint8 until the window is closed, or Esc or Q is pressed. OSError if there is no display.

    A larger window enlarges the pixels by a whole number, and the title gives the one under the cursor.
    """
    pixels, title = rgba_copy(rgba), printable(title)
    with display(advice=""), open_window((pixels.shape[1], pixels.shape[0]), title) as window:
        inputs, place = Inputs(), _draw(window, pixels)
        while not any(map(_closes, ours := list(inputs.translate(batch := pygame.event.get())))):
            if any(event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED) for event in batch):
                place = _draw(window, pixels)
            inputs.density = window.get_surface().get_width() / window.size[0]
            if moves := [event for event in ours if isinstance(event, MouseMove)]:
                window.title = title + _pixel_under(moves[-1].position, place, pixels)
            time.sleep(_POLL)


def _closes(event: Event) -> bool:
    return isinstance(event, Close) or (isinstance(event, KeyDown) and event.key in ("esc", "q"))


def _draw(window: pygame.Window, pixels: Array) -> pygame.Rect:
    screen = window.get_surface()
    height, width = pixels.shape[:2]
    zoom = min(screen.get_width() / width, screen.get_height() / height)
    zoom = int(zoom) or zoom
    place = pygame.Rect(0, 0, max(1, int(width * zoom)), max(1, int(height * zoom)))
    place.center = screen.get_rect().center
    place.clamp_ip(screen.get_rect())
    screen.fill(INK)
    show_pixels(screen.subsurface(place), pixels, transparent=not is_opaque(pixels))
    window.flip()
    return place


def _pixel_under(cursor: tuple[int, int], place: pygame.Rect, pixels: Array) -> str:
    if not place.collidepoint(cursor):
        return ""
    x = (cursor[0] - place.left) * pixels.shape[1] // place.width
    y = (cursor[1] - place.top) * pixels.shape[0] // place.height
    return f" - ({x}, {y}) = {', '.join(map(str, pixels[y, x, :3]))}"
