"""The real program on a real X display, worked through xdotool."""

import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
from PIL import ImageGrab

MAIN = Path(__file__).resolve().parents[3] / "main.py"
PATIENCE = 60
"""Seconds, enough for a first run's compiling on a busy machine. Nothing waits longer than it has to."""


def until(found):
    deadline = time.monotonic() + PATIENCE
    while not (result := found()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class Program:
    def __init__(self, display, *arguments):
        unwanted = ("WAYLAND_DISPLAY", "SDL_", "PYGAME_")
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
        self._environment.pop("PYTHONUNBUFFERED", None)
        self._environment["DISPLAY"] = self._display = display
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, MAIN, *arguments], env=self._environment, **pipes)
        self._lines = queue.Queue()
        threading.Thread(target=lambda: [self._lines.put(line) for line in self.process.stdout], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def do(self, words):
        """Runs an xdotool command, in which WINDOW stands for ours."""
        assert self.process.poll() is None, self.process.stderr.read()
        command = ["xdotool", *(self.window if word == "WINDOW" else word for word in words.split())]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout.strip()

    def attach(self):
        """Waits for the window, and does what a window manager would."""
        self.window = until(lambda: self.do(f"search --onlyvisible --pid {self.process.pid}"))
        self.do("windowmove --sync WINDOW 0 0 windowfocus --sync WINDOW")

    @property
    def title(self):
        return self.do("getwindowname WINDOW")

    def line(self):
        return self._lines.get(timeout=PATIENCE).rstrip()

    def grab(self, size):
        return np.asarray(ImageGrab.grab((0, 0, *size), xdisplay=self._display))

    def ending(self):
        """The exit status, and the lines on standard error but for the one that a first run adds."""
        status = self.process.wait(PATIENCE)
        return status, [line for line in self.process.stderr.read().splitlines() if "compiling" not in line]
