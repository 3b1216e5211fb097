"""Opening pygame's window, quietly, or saying why it cannot be done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pygame

from raster.arrays import Array
from raster.options import Size

_UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")
_NO_DISPLAY = "there is no display to open a window on"
_ADVICE = "; add -o FILE.png or -o FILE.gif to write a picture instead"
_CHECK = 12


@contextmanager
def display(advice: str = _ADVICE) -> Iterator[None]:
    """Starts only video and fonts: the mixer would complain on a machine with no sound."""
    try:
        try:
            pygame.display.init()
        except pygame.error:
            raise OSError(_NO_DISPLAY + advice) from None
        # With no display SDL falls back on a driver that shows nothing, and the program would seem to hang.
        if pygame.display.get_driver() in _UNSEEN_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
            raise OSError(_NO_DISPLAY + advice)
        pygame.font.init()
        yield
    finally:
        pygame.display.quit()


def open_window(size: Size, title: str) -> pygame.Surface:
    pygame.display.set_icon(_icon())
    pygame.display.set_caption(title)
    try:
        screen = pygame.display.set_mode(size, pygame.RESIZABLE)
    except pygame.error as error:
        raise OSError(f"a window of {size[0]}x{size[1]} cannot be opened: {error}") from None
    return screen


def show_pixels(screen: pygame.Surface, rgba: Array, transparent: bool, smooth: bool = False) -> None:
    """Stretches (h, w, 4) uint8 over a surface; over a chequerboard, if its alpha matters."""
    height, width = rgba.shape[:2]
    # RGBX is twenty times as quick to blit.
    picture = pygame.image.frombuffer(
        np.ascontiguousarray(rgba).data, (width, height), "RGBA" if transparent else "RGBX"
    )
    if picture.get_size() != screen.get_size():
        picture = (pygame.transform.smoothscale if smooth else pygame.transform.scale)(picture, screen.get_size())
    if transparent:
        _chequer(screen)
        picture = picture.convert_alpha()
    screen.blit(picture, (0, 0))


def _chequer(screen: pygame.Surface) -> None:
    strip = pygame.Surface((screen.get_width() + _CHECK, _CHECK))
    strip.fill((92, 95, 102))
    for left in range(0, strip.get_width(), 2 * _CHECK):
        strip.fill((120, 123, 130), (left, 0, _CHECK, _CHECK))
    for top in range(0, screen.get_height(), _CHECK):
        screen.blit(strip, (-(top % (2 * _CHECK)), top))


def _icon() -> pygame.Surface:
    """A zoetrope's slotted drum."""
    icon = pygame.Surface((64, 64), pygame.SRCALPHA)
    pygame.draw.ellipse(icon, (235, 150, 60), (4, 36, 56, 22))
    pygame.draw.rect(icon, (235, 150, 60), (4, 17, 56, 30))
    pygame.draw.ellipse(icon, (110, 60, 30), (4, 6, 56, 22))
    for left, top in ((9, 27), (19, 31), (30, 32), (41, 31), (51, 27)):
        pygame.draw.rect(icon, (50, 30, 25), (left, top, 4, 15))
    return icon
