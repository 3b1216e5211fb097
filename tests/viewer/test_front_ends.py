import subprocess
import sys

import numpy as np
import pytest

import raster
import viewer
from raster.camera.transforms import translate
from raster.scene import primitives
from viewer import front_ends


@pytest.fixture
def shown(monkeypatch, own_folder):
    calls = []
    monkeypatch.setattr(front_ends, "explore", lambda request, settings: calls.append((request, settings)))
    return calls


def test_show_takes_what_render_takes(shown, tmp_path):
    cube, camera = primitives.cube(), raster.Camera.perspective((1, 2, 3), (0, 0, 0))
    scene = raster.Scene()
    node = scene.add(cube, np.diag([1, 2, 1, 1]))
    snapshot, picture = scene.snapshot(), raster.render(scene, camera).color
    node.transform = np.eye(4)
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    for given in (scene, snapshot, cube, "a.obj"):
        assert viewer.show(given, camera, samples=1) is None
    requests, settings = zip(*shown, strict=True)
    assert requests[0].scene is scene and requests[0].aim(scene, (1, 1)) is camera and settings[0].flags["samples"] == 1
    assert np.array_equal(raster.render(requests[1].scene, camera).color, picture)
    assert requests[2].scene.summary().triangles == 12 and requests[3].files == (tmp_path / "a.obj",)


def test_a_view_is_where_the_viewer_starts_and_no_option_of_its_frames(shown):
    scene = raster.Scene()
    scene.add(primitives.cube((1, 2, 3)))
    viewer.show(scene, view="right")
    [(request, settings)] = shown
    picture = raster.render(scene, request.aim(scene, (32, 32)), size=32, **settings.flags)
    assert np.array_equal(picture.color, raster.render(scene, view="right", size=32).color)


def test_a_calibrated_camera_sets_the_size_and_still_draws_at_another(shown):
    camera = raster.Camera.opencv([[40, 0, 20], [0, 40, 15], [0, 0, 1]], translate(0, 0, 5), (40, 30))
    viewer.show(primitives.cube(), camera)
    [(request, settings)] = shown
    assert settings.flags["size"] == (40, 30) and request.aim(request.scene, (40, 30)) is camera
    assert raster.render(request.scene, request.aim(request.scene, (64, 24)), size=(64, 24)).ids[12, 32] == 0


def test_mistakes_are_told_before_anything_opens(shown):
    with pytest.raises(ValueError, match="shadows"):
        viewer.show(raster.Scene(), shadow=True)
    with pytest.raises(TypeError, match="Camera"):
        viewer.show(raster.Scene(), (1, 2, 3))
    with pytest.raises(ValueError, match="give one"):
        viewer.show(raster.Scene(), raster.Camera.perspective((1, 2, 3), (0, 0, 0)), view="top")
    with pytest.raises(FileNotFoundError):
        viewer.show("missing.obj")
    assert not shown


def test_importing_the_package_imports_no_viewer():
    script = "import sys, viewer; print([name for name in sys.modules if name.startswith(('viewer.', 'numpy'))])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
