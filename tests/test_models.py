import numpy as np
import pytest

import raster
from viewer.paths import bundled_models

MODELS = bundled_models()


@pytest.mark.parametrize(
    ("name", "triangles", "bounds"),
    [
        ("cube", 12, [[1, 0, 0], [2, 1, 1]]),
        ("pyramid", 6, [[-2, 0, 0], [-1, 2, 1]]),
        ("fourcubes", 48, [[-3, -3, -1], [3, 3, 1]]),
    ],
)
def test_the_handouts_models(name, triangles, bounds):
    summary = raster.load(MODELS[name]).summary()
    assert (summary.triangles, summary.bounds.tolist()) == (triangles, bounds)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(160, 100), (100, 100), (90, 160)])
def test_the_default_scene_is_one_deep_world_of_shared_parts_seen_whole(size):
    scene = raster.load(MODELS["scene"])
    frame = raster.render(scene, size=size)
    assert scene.root.name == "world"
    assert max(map(len, frame.paths)) > 8
    assert len(frame.paths) > 3 * len(scene.flat().tree.meshes)
    assert np.count_nonzero(frame.ids >= 0) == np.count_nonzero(frame.ids[1:-1, 1:-1] >= 0) > 0
    assert all(frame.mask(name).any() for name in ("train", "carousel", "lighthouse", "windmill", "balloon"))


def test_the_default_scene_loops_without_a_seam_and_its_gondolas_hang():
    scene = raster.load(MODELS["scene"]).snapshot()
    (clip,) = scene.clips
    first, middle, last = (scene.posed(clip, seconds).flat() for seconds in (0, 1.3, clip.end))
    assert (clip.end, last.world) == (8, pytest.approx(first.world))
    for name in ("engine", "horse", "red_car", "sails", "sloop", "aeroplane", "dolphin"):
        rows = first.tree.rows_of(name)
        assert np.abs(middle.world[rows] - first.world[rows]).max() > 0.3
    assert middle.world[first.tree.rows_of("red_car"), 1, 1] == pytest.approx(1, abs=2e-3)
