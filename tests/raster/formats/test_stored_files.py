"""The scenes in stored/ were saved by release 0.1.0. They must never be edited or saved again."""

import json
from pathlib import Path

import numpy as np
import pytest

import raster
from raster.camera.motions import make_motion

STORED = Path(__file__).parent / "stored"
AS_READ = json.loads((STORED / "as-read-by-0.1.0.json").read_text())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["garage.scene", "two-cars.scene"])
def test_a_scene_of_version_1_opens_whole(name):
    scene = raster.load(STORED / name)
    found = vars(scene.summary()) | {
        "lights": len(scene.lights or ()),
        "origin_at": scene.camera.project([[0, 0, 0]], scene.look["size"])[0],
    }
    for key, value in AS_READ[name].items():
        assert found[key] == pytest.approx(np.array(value)), key
    assert (scene.look["shadows"], scene.look["samples"], scene.look["point_size"]) == (True, 16, 2)


def test_a_camera_path_of_version_1_goes_the_same_way():
    motion = make_motion(str(STORED / "path.toml"), raster.Camera.perspective((0, 0, 5), (0, 0, 0)))
    cameras = [motion(t).camera for t in (0.1, 0.5, 0.8)]
    assert [[*camera.eye, camera.fov] for camera in cameras] == pytest.approx(np.array(AS_READ["path.toml"]))
