"""Takes the picture of the window for the docs: python -m docs.make_window_image"""

import os
import time
from pathlib import Path

os.environ["SDL_VIDEODRIVER"] = "dummy"

from viewer.window.app import window_on  # isort: skip (it silences pygame's banner)

import pygame

from raster import Camera
from viewer.interaction.document import Request
from viewer.interaction.events import KeyDown, MouseDown
from viewer.interaction.lifetime import running
from viewer.paths import find_model
from viewer.settings import load_settings
from viewer.window.display import display

CAMERA = Camera.perspective(eye=(11, 12, 26), target=(-2.6, 1.9, 1.6))
PART = "carousel"


def main() -> None:
    request = Request((find_model("scene"),), aim=lambda *_: CAMERA)
    with display(), running(request, load_settings(Path(os.devnull))) as session, window_on(session) as window:
        state = session.state

        def settle() -> None:
            until = time.perf_counter() + 1
            while state.jobs.pending or time.perf_counter() < until:
                window.step(time.perf_counter())
                window.rest()

        settle()
        x, y = CAMERA.project((1.5, 2.2, 3.45), state.size).astype(int).tolist()
        session.handle(MouseDown("mouse1", (x, y), frozenset({"ctrl"})))
        settle()
        for _ in state.document.selection.path:
            if state.document.selection.name != PART:
                session.handle(KeyDown("<"))
        session.handle(KeyDown("tab"))
        settle()
        (folder := Path(__file__).parent / "images").mkdir(exist_ok=True)
        pygame.image.save(window.native.get_surface(), folder / "window.png")


if __name__ == "__main__":
    main()
