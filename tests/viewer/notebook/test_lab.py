import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from tests.viewer.notebook.lab import BROWSER, notebook

for module in ("anywidget", "jupyterlab", "playwright"):
    pytest.importorskip(module)
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium")

FIRST_CELL = """
import raster, viewer
from raster.scene.primitives import cube
scene = raster.Scene()
box = scene.add(cube().with_material(raster.Material(color="red")), name="<b>box</b>")
view, picks = viewer.show(scene, size=(600, 400), background="blue", shading="unlit"), []
view.on_pick(picks.append)
view
"""


def test_a_live_view_in_jupyterlab(tmp_path, own_folder):
    with notebook(tmp_path, [FIRST_CELL]) as lab:
        page, mouse = lab.page, lab.page.mouse
        lab.command("notebook:run-all-cells")
        page.wait_for_selector("canvas[data-sharp=true]")
        assert lab.canvas.count() == 1 and not page.get_by_alt_text("A 3D view").is_visible()
        assert lab.pixels()[[200, 200], [300, 5]].tolist() == [[255, 0, 0], [0, 0, 255]]
        box = lab.canvas.bounding_box()
        x, y = box["x"] + 300, box["y"] + 200

        lab.run("first = view.camera")
        mouse.move(x - 80, y)
        mouse.down()
        mouse.move(x, y, steps=4)
        mouse.up()
        lab.until(lambda: lab.run("print(view.camera.axes[2] @ first.axes[2] < 0.95)") == "True")
        mouse.wheel(0, 300)
        lab.until(lambda: lab.run("print(view.camera.distance > 1.2 * first.distance)") == "True")

        lab.canvas.click(modifiers=["Control"])
        lab.until(lambda: lab.run("print(view.selection, [hit.path[-1] for hit in picks])").count("<b>box</b>") == 2)
        # The notebook would add a cell for B, and cut this one for X.
        for key in ("x", "Escape", "b", "Escape"):
            page.keyboard.press(key)
        lab.until(lambda: lab.run("print(view.selection, scene.summary().triangles)") == "None 0")
        assert page.locator(".jp-Notebook .jp-Cell").count() == 1

        lab.run("scene.add(cube().with_material(raster.Material(color='lime'))); view.camera = first")
        lab.until(lambda: lab.pixels()[200, 300].tolist() == [0, 255, 0])

        def saved_picture():
            lab.command("docmanager:save")
            (data,) = re.findall(r"base64,([\w+/=]+)", json.dumps(json.loads((tmp_path / "view.ipynb").read_text())))
            return np.asarray(Image.open(io.BytesIO(base64.b64decode(data))))

        lab.until(lambda: saved_picture()[200, 300].tolist() == [0, 255, 0])

        lab.run("earlier = view")
        lab.command("notebook:run-all-cells")
        lab.until(lambda: lab.run("print(earlier.comm, view.comm is None)") == "None False")
