"""Shared by the tests of the interaction and of the pygame window."""

import pytest

from tests.viewer.interaction.driver import SKEWED, Driver
from viewer.paths import MODELS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty current folder, and no settings of the user's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZOETROPE_SETTINGS", str(tmp_path / "settings.toml"))
    return tmp_path


@pytest.fixture
def open_files():
    drivers = []

    def start(*files, **keywords):
        drivers.append(Driver(*files, **keywords))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.session.close()


def written(folder, name):
    path = folder / "models" / f"{name}.scene"
    path.parent.mkdir(exist_ok=True)
    path.write_text(SKEWED if name == "skewed" else (MODELS / "fourcubes.scene").read_text())
    return path


@pytest.fixture(params=["fourcubes", "skewed"])
def scene_file(request, folder):
    return written(folder, request.param)


@pytest.fixture
def user(open_files, scene_file):
    """A window on each of the two scenes in turn."""
    return open_files(scene_file)


@pytest.fixture
def cubes(open_files, folder):
    return open_files(written(folder, "fourcubes"))
