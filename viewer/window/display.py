"""Opening pygame's window, quietly, or saying why it cannot be done."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pygame

from raster.arrays import Array
from raster.options import Size

_UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")
_NO_DISPLAY = "there is no display to open a window on"
_ADVICE = "; add -o FILE.png or -o FILE.gif to write a picture instead"
_CHECK = 12
_USUAL_DPI = 96


class NoDisplay(OSError):
    pass


@contextmanager
def display(advice: str = _ADVICE) -> Iterator[None]:
    """Starts only video and fonts: the mixer would complain on a machine with no sound."""
    try:
        try:
            pygame.display.init()
        except pygame.error:
            raise NoDisplay(_NO_DISPLAY + advice) from None
        # With no display SDL falls back on a driver that shows nothing, and the program would seem to hang.
        if pygame.display.get_driver() in _UNSEEN_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
            raise NoDisplay(_NO_DISPLAY + advice)
        pygame.font.init()
        yield
    finally:
        pygame.display.quit()


@contextmanager
def open_window(size: Size, title: str) -> Iterator[pygame.Window]:
    """`size` is in the desktop's units. On a dense screen the window's surface has more pixels than that."""
    try:
        window = pygame.Window(title, size, resizable=True, allow_high_dpi=True)
    except pygame.error as error:
        raise OSError(f"a window of {size[0]}x{size[1]} cannot be opened: {error}") from None
    try:
        window.set_icon(_icon())
        yield window
    finally:
        window.destroy()


def desktop_scale() -> float:
    """X11 counts in pixels, and leaves it to each program to be larger on a dense screen."""
    if pygame.display.get_driver() != "x11":
        return 1.0
    with suppress(OSError, subprocess.SubprocessError):
        resources = subprocess.run(["xrdb", "-query"], capture_output=True, timeout=1).stdout
        if dpi := re.search(rb"^Xft\.dpi:\s*(\d+)", resources, re.MULTILINE):
            return min(max(int(dpi[1]) / _USUAL_DPI, 1), 4)
    return 1.0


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
