"""A gamepad that SDL itself simulates, so that plugging in and the numbering of controls are the real ones."""

import ctypes
import os
from pathlib import Path

import pygame
import pytest

GAME_CONTROLLER, AXES, BUTTONS = 1, 6, 15
LEFT_Y, PAD_Y = 1, 3


@pytest.fixture
def sdl(monkeypatch):
    monkeypatch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
    for file in Path(pygame.__file__).parents[1].glob("pygame*.libs/libSDL2-2*"):
        library = ctypes.CDLL(os.fspath(file))
        library.SDL_JoystickOpen.restype = ctypes.c_void_p
        return library
    pytest.skip("pygame's own SDL was not found")


def test_a_gamepad_is_plugged_in_used_and_pulled_out_twice(sdl, screen):
    for _ in range(2):
        screen.press("esc", "home")
        screen.wait(0.5, 0.25)
        start = screen.state.camera.eye
        index = sdl.SDL_JoystickAttachVirtual(GAME_CONTROLLER, AXES, BUTTONS, 0)
        pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))
        screen.wait(0.1)
        sdl.SDL_JoystickSetVirtualAxis(pad, LEFT_Y, -32768)
        screen.wait(0.3)
        assert (start - screen.state.camera.eye) @ screen.state.camera.axes[2] > 0.1
        sdl.SDL_JoystickSetVirtualButton(pad, PAD_Y, 1)
        screen.wait(0.1)
        assert screen.state.view.walker and screen.state.steering.held == {"fly_forward"}
        sdl.SDL_JoystickDetachVirtual(index)
        sdl.SDL_JoystickClose(pad)
        screen.wait(0.1)
        assert not screen.state.steering.held
