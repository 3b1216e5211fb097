import pytest
from PIL import Image

from viewer.commands.max_size import parse_bytes
from viewer.commands.picture import Recipe, make_picture
from viewer.commands.view import View
from viewer.paths import MODELS
from viewer.settings import load_settings


def test_sizes_as_people_write_them():
    assert [parse_bytes(text) for text in ("2MB", "1.5 mb", "500k", "1MiB", "4096")] == [2e6, 1.5e6, 5e5, 2**20, 4096]
    with pytest.raises(ValueError, match="2MB"):
        parse_bytes("2")


def test_an_animation_shrinks_until_it_fits_or_is_refused(own_folder, tmp_path):
    def make(most):
        recipe = Recipe(load_settings().with_flags({"size": "200x100"}), View(), True, frames=12, max_size=most)
        make_picture([MODELS / "fourcubes.scene"], tmp_path / "a.gif", recipe)
        with Image.open(tmp_path / "a.gif") as gif:
            return (tmp_path / "a.gif").stat().st_size, gif.size, gif.n_frames

    whole, size, _ = make(10**6)
    taken, (width, height), frames = make(whole // 2)
    assert (size, frames) == ((200, 100), 12)
    assert whole / 3 < taken <= whole / 2
    assert width / height == pytest.approx(2, abs=0.05)
    with pytest.raises(ValueError, match="fewer --frames"):
        make(1000)
    assert (tmp_path / "a.gif").stat().st_size == taken
