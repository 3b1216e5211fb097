"""Takes the picture of the window for the docs: python -m docs.make_window_image"""

import os
import time
from collections.abc import Callable
from pathlib import Path

os.environ["SDL_VIDEODRIVER"] = "dummy"

from viewer.window.app import window_on  # isort: skip (it silences pygame's banner)

import pygame

from raster import Camera
from viewer.commands.moment import Moment
from viewer.interaction.document import Request
from viewer.interaction.events import KeyDown
from viewer.interaction.lifetime import running
from viewer.paths import find_model
from viewer.settings import load_settings
from viewer.window.display import display

CAMERA = Camera.perspective(eye=(11, 12, 26), target=(-2.6, 1.9, 1.6))
PART, SECONDS = "carousel", 1.0


def main() -> None:
    request = Request((find_model("scene"),), aim=lambda *_: CAMERA, moment=Moment(time=SECONDS))
    with display(), running(request, load_settings(Path(os.devnull))) as session, window_on(session) as window:
        state = session.state

        def run_until(condition: Callable[[], object]) -> None:
            while not condition():
                window.rest()
                window.step(time.perf_counter())

        run_until(lambda: state.is_open)
        session.handle(KeyDown("/"))
        for letter in PART:
            session.handle(KeyDown(letter, typed=letter))
        session.handle(KeyDown("enter"))
        run_until(lambda: (picture := state.painter.picture) and picture.shot.halo and picture.is_converged)
        (folder := Path(__file__).parent / "images").mkdir(exist_ok=True)
        pygame.image.save(window.native.get_surface(), folder / "window.png")


if __name__ == "__main__":
    main()
