"""A real JupyterLab on loopback, with a notebook open in a real browser."""

import base64
import contextlib
import io
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[3]
PATIENCE = 240
"""Seconds. A busy machine with no kernels compiled may need minutes for its first picture."""
_OFFLINE = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_COUNT_PICTURES = """
    window.pictures = [];
    const decode = createImageBitmap;
    window.createImageBitmap = (file) => (pictures.push([performance.now() / 1000, file.size]), decode(file));
"""
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


def find_browser():
    """Ubuntu has a `chromium-browser` that only says how to install one."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next(
        (path for path in found if subprocess.run([path, "--version"], capture_output=True).returncode == 0), None
    )


@contextlib.contextmanager
def _server(folder):
    own, token, log = folder / ".jupyter", secrets.token_hex(), folder / ".log"
    (settings := own / "lab/user-settings/@jupyterlab/apputils-extension").mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    environment = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"), own)
    environment |= {"JUPYTER_TOKEN": token, "PYTHONPATH": ROOT, "ZOETROPE_SETTINGS": folder / "settings.toml"}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with open(log, "w") as output:
        server = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE
        while not (address := re.search(r"(http://127.0.0.1:[1-9]\d*)/", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"{address[1]}/doc/tree/view.ipynb?token={token}"
    finally:
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(30)
        server.kill()


@contextlib.contextmanager
def notebook(folder, browser_path, reroute=str):
    """Of one empty cell. `reroute` may give another address for the server's."""
    from playwright.sync_api import sync_playwright

    cell = {"cell_type": "code", "id": "a", "source": "", "metadata": {}, "outputs": [], "execution_count": None}
    about = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    file = folder / "view.ipynb"
    file.write_text(json.dumps({"cells": [cell], "metadata": about, "nbformat": 4, "nbformat_minor": 5}))
    with _server(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=_OFFLINE, timeout=1000 * PATIENCE)
        page = browser.new_page(viewport={"width": 1100, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(_COUNT_PICTURES)
        page.goto(reroute(address))
        yield Notebook(page, file)
        browser.close()


class Notebook:
    def __init__(self, page, file):
        self.page, self.file, self.canvas = page, file, page.locator("canvas.zoetrope")
        page.wait_for_function(f"{_KERNEL}?.status === 'idle'")

    def command(self, name):
        self.page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)

    def run_cell(self, code):
        """In the notebook's cell, which should end with a view."""
        cell = "jupyterapp.shell.currentWidget.content.model.cells.get(0)"
        self.page.evaluate(f"code => {cell}.sharedModel.setSource(code)", code)
        self.command("notebook:run-all-cells")
        self.page.wait_for_selector("canvas[data-sharp], .jp-OutputArea .ansi-red-fg, .jupyter-widgets-error-widget")
        assert self.canvas.count() == 1, self.page.locator(".jp-OutputArea").inner_text()

    def run(self, code):
        """As a cell would, but with no place in the notebook. Returns what it prints."""
        script = f"""async code => {{
            const future = {_KERNEL}.requestExecute({{ code }});
            let text = "";
            future.onIOPub = ({{ content }}) => {{ text += content.text ?? "" }};
            const {{ content }} = await future.done;
            if (content.status !== "ok") throw new Error(content.traceback?.join("\\n"));
            return text.trim();
        }}"""
        return self.page.evaluate(script, code)

    def start(self, code):
        self.page.evaluate(f"code => {{ {_KERNEL}.requestExecute({{ code }}) }}", code)

    def place(self, x, y):
        """On the page, of a point of the view."""
        self.canvas.scroll_into_view_if_needed()
        box = self.canvas.bounding_box()
        return box["x"] + x, box["y"] + y

    def pixels(self):
        return _decoded(self.canvas.evaluate("canvas => canvas.toDataURL()"))

    def saved_pixels(self):
        self.command("docmanager:save")
        return _decoded(self.file.read_text())

    def pictures(self):
        """The seconds and the bytes of each that has arrived since the last call."""
        return self.page.evaluate("pictures.splice(0)")

    def until(self, condition):
        """`condition` is a function, or an expression for the kernel."""
        deadline = time.monotonic() + PATIENCE / 2
        while not (condition() if callable(condition) else self.run(f"print(bool({condition}))") == "True"):
            assert time.monotonic() < deadline, f"never saw {condition}"
            self.page.wait_for_timeout(50)


def _decoded(text):
    (data,) = re.findall(r"base64,([\w+/=]+)", text)
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data))))[..., :3]
