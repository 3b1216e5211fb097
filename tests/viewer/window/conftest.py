import pytest

from tests.viewer.interaction.fixtures import folder, written  # noqa: F401
from tests.viewer.window.screen import Screen
from viewer.window.display import display


@pytest.fixture
def open_screen(monkeypatch):
    """Opens the pygame window on SDL's driver that needs no display."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    screens = []

    def start(*files, **keywords):
        screens.append(Screen(*files, **keywords))
        return screens[-1]

    with display():
        yield start
        for screen in screens:
            screen.close()


@pytest.fixture
def screen(open_screen, folder):  # noqa: F811
    return open_screen(written(folder, "fourcubes"))
