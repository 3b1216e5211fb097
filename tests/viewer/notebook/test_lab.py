"""The widget in JupyterLab, in Chromium. Each wait is for a condition, so that a slow machine is only slower."""

import pytest

from tests.viewer.notebook.lab import find_browser, notebook

for module in ("anywidget", "jupyterlab", "playwright"):
    pytest.importorskip(module)

SCENE = """
import raster, viewer
from raster.scene.primitives import cube
scene = raster.Scene()
box = scene.add(cube().with_material(raster.Material(color="red")), name="<b>box</b>")
"""
SHOW = """
view, picks = viewer.show(scene, size=(600, 400), background="blue", shading="unlit"), []
view.on_pick(picks.append)
view
"""
CLIP = """
scene.clips.append(raster.Clip("go", [raster.Channel(box, "translation", [0, 1000], [(0, 0, 0), (3, 0, 0)])]))
"""
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    if not (browser := find_browser()):
        pytest.skip("needs Chromium")
    folder = tmp_path_factory.mktemp("lab")
    (folder / "settings.toml").write_text("[window]\nrefine_passes = 6\n")
    with notebook(folder, browser) as opened:
        yield opened


def drag(lab, start, end):
    mouse = lab.page.mouse
    mouse.move(*lab.place(*start))
    mouse.down()
    mouse.move(*lab.place(*end), steps=4)
    mouse.up()


def test_orbit_zoom_pick_and_keys(lab):
    lab.run_cell(SCENE + SHOW)
    assert not lab.page.get_by_alt_text("A 3D view").is_visible()
    assert lab.pixels()[[200, 200], [300, 5]].tolist() == [RED, BLUE]
    lab.run("first = view.camera")
    drag(lab, (220, 200), (300, 200))
    lab.until("view.camera.axes[2] @ first.axes[2] < 0.95")
    lab.page.mouse.wheel(0, 300)
    lab.until("view.camera.distance > 1.2 * first.distance")
    lab.canvas.click(modifiers=["Control"])
    lab.until("picks and view.selection == picks[0].path and view.selection[-1] == '<b>box</b>'")
    # The notebook would add a cell for B, and cut this one for X.
    for key in ("x", "Escape", "b", "Escape"):
        lab.page.keyboard.press(key)
    lab.until("view.selection is None and scene.summary().triangles == 0")
    assert lab.page.locator(".jp-Notebook .jp-Cell").count() == 1
    lab.page.keyboard.type(":show all\n")
    lab.run("view.camera = raster.Camera.opencv(*first.to_opencv((26, 20)), (26, 20))")
    lab.until("view.camera.size is None and view.camera.distance != first.distance")
    lab.run("view.camera = None")
    lab.until("scene.summary().triangles == 12 and (view.camera.eye == first.eye).all()")


def test_changes_from_python_show_and_are_saved_and_a_second_run_closes_the_first_view(lab):
    lab.run_cell(SCENE + SHOW)
    lab.until("view._view.picture.is_converged")
    lab.run("refined = view._view.picture")
    lab.page.wait_for_timeout(300)
    assert lab.run("print(view._view.picture is refined)") == "True"
    lab.run("box.mesh = box.mesh.with_material(raster.Material(color='lime'))")
    lab.until(lambda: lab.pixels()[200, 300].tolist() == GREEN)
    lab.until(lambda: lab.saved_pixels()[200, 300].tolist() == GREEN)
    lab.run("earlier = view")
    lab.run_cell(SCENE + SHOW)
    lab.until("earlier.comm is None and view.comm")


def test_the_timeline_and_a_loop_of_poses(lab):
    lab.run_cell(SCENE + CLIP + SHOW)
    lab.until("view.moment[1] > 0")
    drag(lab, (130, 337), (590, 337))
    lab.page.keyboard.press("Space")
    drag(lab, (130, 337), (590, 337))
    lab.until("view.moment[1] == 1000")
    lab.run("view.play('go')")
    lab.until("0 < view.moment[1] < 500")
    lab.pictures()
    # The cell ends only when the test has seen its frames.
    lab.start("import os\nn = 0\nwhile not os.path.exists('seen'):\n  scene.pose('go', n := n + 1); view.update()")
    lab.until(lambda: lab.page.evaluate("pictures.length") >= 40)
    lab.file.with_name("seen").touch()
    assert lab.run("print(view.moment)") == "None"
