import warnings

import numpy as np
import pytest

import raster
from raster.errors import ModelWarning


@pytest.fixture
def folder(tmp_path):
    """The model's own folder, which has room beside and above it."""
    (tmp_path / "model").mkdir()
    return tmp_path / "model"


@pytest.fixture
def opened(folder):
    """Writes a model and its side files, and loads it. It must give one warning for each pattern in `warns`."""

    def open_model(name, contents, side=(), warns=(), **options):
        for path, data in {name: contents, **dict(side)}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data.encode() if isinstance(data, str) else data)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            scene = raster.load(folder / name, **options)
        assert len(caught) == len(warns), [str(warning.message) for warning in caught]
        for warning, words in zip(caught, warns, strict=True):
            assert warning.category is ModelWarning
            assert name in str(warning.message) and words in str(warning.message)
        return scene

    return open_model


@pytest.fixture
def refusal(opened, folder):
    """The message for a bad file, which must be one line that names it."""

    def message(name, contents, side=()):
        with pytest.raises(raster.FormatError) as caught:
            opened(name, contents, side)
        assert str(caught.value).startswith(str(folder / name)) and str(caught.value).isprintable()
        return str(caught.value).removeprefix(str(folder / name))

    return message


@pytest.fixture
def seen():
    """The colours at points (x, y) of a scene, unlit and from +z. None stands for nothing there."""

    def colors(scene, *points):
        low, high = scene.bounds()
        centre, extent, size = (low + high) / 2, (high - low).max(), (96, 96)
        camera = raster.Camera.orthographic(centre + np.array([0, 0, 3 * extent]), centre, height=1.5 * extent)
        frame = raster.render(scene, camera, size=size, shading="unlit", samples=1)
        pixels = camera.project(np.array([(*point, centre[2]) for point in points]), size).astype(int)
        return [None if frame.ids[y, x] < 0 else frame.color[y, x, :3].tolist() for x, y in pixels]

    return colors
