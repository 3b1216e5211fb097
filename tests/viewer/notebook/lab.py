"""A real JupyterLab on loopback, with a notebook open in a real browser."""

import contextlib
import io
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[3]
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def _server(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    own = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(own, str(folder / ".jupyter")) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--ServerApp.port_retries=0"]
    with open(folder / ".log", "w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment | {"PYTHONPATH": str(ROOT)}, stderr=log)
    try:
        while server.poll() is None and "is running at" not in (folder / ".log").read_text():
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/doc/tree/view.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


@contextlib.contextmanager
def notebook(folder, cells, size=(1100, 1000)):
    from playwright.sync_api import sync_playwright

    code = [
        {"cell_type": "code", "source": text, "metadata": {}, "outputs": [], "execution_count": None} for text in cells
    ]
    about = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    (folder / "view.ipynb").write_text(
        json.dumps({"cells": code, "metadata": about, "nbformat": 4, "nbformat_minor": 4})
    )
    with _server(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=_QUIET)
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.set_default_timeout(120_000)
        page.goto(address)
        yield Notebook(page)
        browser.close()


class Notebook:
    def __init__(self, page):
        self.page, self.canvas = page, page.locator("canvas.zoetrope")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'")

    def command(self, name):
        self.page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)

    def run(self, code):
        """As a cell would, but with no place in the notebook. Returns what it prints."""
        script = """async code => {
            const future = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code });
            let text = "";
            future.onIOPub = ({ content }) => { text += content.text ?? content.evalue ?? "" };
            await future.done;
            return text.trim();
        }"""
        return self.page.evaluate(script, code)

    def pixels(self):
        data = self.canvas.evaluate(
            "async canvas => [...new Uint8Array(await (await fetch(canvas.toDataURL())).arrayBuffer())]"
        )
        return np.asarray(Image.open(io.BytesIO(bytes(data))))[..., :3]

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(50)
