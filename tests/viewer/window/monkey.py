"""Seeded random use of the whole window. The long run: python -m tests.viewer.window.monkey [EVENTS [SEED]]"""

import contextlib
import gc
import io
import os
import random
import re
import shutil
import struct
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.viewer.window.screen import Screen  # isort: skip (it silences pygame's banner)

import numpy as np
import pygame

from tests.raster.formats.test_hdr import RUNS
from tests.raster.formats.writers import Gltf
from tests.viewer.interaction.fixtures import written
from viewer.interaction.bindings import BUTTONS, PAD
from viewer.interaction.events import Act
from viewer.paths import MODELS
from viewer.settings import load_settings
from viewer.window.display import display

SETTINGS = "[window]\nmotion_seconds = 0.4\ngif_size = '40x30'\ngif_fps = 5"
MOVING = """
cube floor .4 .6 .4 scale 9 .2 9   cylinder box .8 .2 .2
group lift translate 2 1 0 bob 1 0 1 0 box   group arm spin 2 0 1 0 translate 0 1 3 swing 1 40 1 0 0 box
group all floor lift arm
"""
FORESEEN = re.compile(
    r"bad\.(stl|hdr)|absent\.obj|no model in this folder|Is a directory|changing\.scene|needs a perspective camera"
    r"|no circular edge|an angle (needs|is between)|two are parallel|have no thickness|no other side"
)
"""What this use gives the window good cause to complain of."""
_MODIFIERS = {"ctrl": pygame.KMOD_LCTRL, "alt": pygame.KMOD_LALT, "shift": pygame.KMOD_LSHIFT}
_KEY_NAMES = {"esc": "escape", "enter": "return", "pageup": "page up", "pagedown": "page down"}


class Monkey:
    """Works in the current folder."""

    def __init__(self, open_screen, seed):
        self.random, self.events = random.Random(seed), 0
        self.done, self.complaints = Counter(), Counter()
        self._files = _write_files(Path.cwd())
        Path("monkey.toml").write_text(SETTINGS)
        self.screen = open_screen(self._files[0], settings=load_settings(Path("monkey.toml")), refine_passes=2)
        self.state = self.screen.state
        self._chords = [binding for bound in self.state.settings.keys.bindings.values() for binding in bound]
        self._chords = [chord for chord in self._chords if chord.key not in (*BUTTONS, "wheel", *PAD)]
        self._held = []
        self._listen()

    def _listen(self):
        say, actions = self.state.notices.say, self.screen.session.actions

        def hear(text, tone="plain"):
            self.complaints.update([text] * (tone == "error"))
            say(text, tone)

        def counted(name, action):
            return lambda: (self.done.update([name]), action())

        self.state.notices.say = hear
        actions.update({name: counted(name, action) for name, action in actions.items()})

    def play(self, events):
        moves = {self._key: 60, self._button: 24, self._move: 24, self._wheel: 5, self._let_go: 6, self._pick: 8}
        moves |= {self._resize: 2, self._drop: 0.6, self._rewrite: 0.6, self._window_event: 1}
        moves |= {self._pad: 8, self._click_overlay: 6, self._ask_palette: 3, self._neglected_action: 8}
        end = self.events + events
        while self.events < end:
            move = self._answer if self._is_asked and self.random.random() < 0.4 else None
            (move or self.random.choices(list(moves), list(moves.values()))[0])()
            self.screen.now += self.random.choice((0, 0, 0.005, 0.02, 0.3))
            # Most events arrive while work is under way.
            self.random.choices((self.screen.tick, self.screen.settle, lambda: None), (3, 1, 3))[0]()
            self.state.running = True
        self.screen.settle()

    @property
    def surprises(self):
        return [text for text in self.complaints if not FORESEEN.search(text)]

    @property
    def _is_asked(self):
        return self.state.prompt or self.state.search or self.state.palette

    def _post(self, kind, **attributes):
        self.events += 1
        self.screen.post(kind, **attributes)

    def _stroke(self, kind, name, modifiers=()):
        key, mod = pygame.key.key_code(_KEY_NAMES.get(name, name)), sum(_MODIFIERS[word] for word in modifiers)
        self._post(kind, key=key, mod=mod, unicode=name if len(name) == 1 else "", scancode=0)

    def _key(self):
        chord = self.random.choice(self._chords)
        self._stroke(pygame.KEYDOWN, chord.key, chord.modifiers)
        self._held.append(chord.key)
        if self.random.random() < 0.8:
            self._let_go()

    def _let_go(self):
        self._stroke(pygame.KEYUP, self._held.pop() if self._held else "w", ["shift"] * (self.random.random() < 0.2))

    def _answer(self):
        name = self.random.choice(("enter", "n", "esc"))
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            self._stroke(kind, name)

    def _ask_palette(self):
        word = self.random.choice(list(self.state.bindings.bindings)).split("_")[-1]
        for name in (":", *word, "down", "up", "enter"):
            for kind in (pygame.KEYDOWN, pygame.KEYUP):
                self._stroke(kind, name)

    def _neglected_action(self):
        self.events += 1
        self.screen.session.handle(Act(min(self.screen.session.actions, key=self.done.__getitem__)))

    def _pad(self):
        axis, button = self.random.randrange(7), self.random.randrange(17)
        match self.random.choice(("axis", "button", "button", "plug")):
            case "axis":
                self._post(
                    pygame.CONTROLLERAXISMOTION, axis=axis, value=self.random.choice((0, 0, 9000, 32767, -32768))
                )
            case "button":
                for kind in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
                    self._post(kind, button=button)
            case "plug":
                self._post(
                    self.random.choice((pygame.CONTROLLERDEVICEADDED, pygame.CONTROLLERDEVICEREMOVED)), device_index=9
                )

    def _click_overlay(self):
        if spots := [spot for piece in self.screen.shown.pieces for spot in piece.block.spots]:
            spot = self.random.choice(spots)
            self._post(pygame.MOUSEBUTTONDOWN, button=1, pos=self.screen.spot(spot.kind, spot.value))
            self.random.choice((self._move, self._key, self.screen.tick))()
            self._post(pygame.MOUSEBUTTONUP, button=1, pos=self._position())

    def _position(self):
        if self.random.random() < 0.05:
            return self.random.randint(-4000, 4000), self.random.randint(-4000, 4000)
        return tuple(round(self.random.triangular(0, side)) for side in self.state.size)

    def _button(self):
        button = self.random.choice((1, 1, 1, 2, 3, 4, 7))
        self._post(pygame.MOUSEBUTTONDOWN, button=button, pos=(start := self._position()))
        self.random.choice((self._move, self._move, self._key, self.screen.tick))()
        if self.random.random() < 0.9:
            self._post(pygame.MOUSEBUTTONUP, button=button, pos=self.random.choice((start, self._position())))

    def _pick(self):
        self._stroke(pygame.KEYDOWN, "left ctrl", ["ctrl"])
        self._button()
        self._stroke(pygame.KEYUP, "left ctrl")

    def _move(self):
        self._post(pygame.MOUSEMOTION, pos=self._position(), rel=self._position())

    def _wheel(self):
        self._post(pygame.MOUSEWHEEL, precise_y=self.random.choice((1, -1, 1, -1, 0, 0.1, 300, -300)))

    def _resize(self):
        self.events += 1
        self.screen.resize(tuple(self.random.choice((1, 2, 17, 65, 90, 120, 160, 333, 440)) for _ in range(2)))

    def _drop(self):
        for file in self.random.choices(self._files, k=self.random.choice((1, 1, 1, 2))):
            self._post(pygame.DROPFILE, file=str(file))

    def _rewrite(self):
        self.events += 1
        text = self._files[self.random.choice((1, 2, 3, 3))].read_text()
        self._files[0].write_text(self.random.choice((text, text, text[: len(text) // 2], "")))

    def _window_event(self):
        self._post(self.random.choice((pygame.WINDOWFOCUSLOST, pygame.WINDOWEXPOSED, pygame.QUIT)))


def _write_files(folder):
    scenes = [written(folder, name) for name in ("fourcubes", "skewed")]
    models = scenes[0].parent
    changing, solid = shutil.copy(scenes[1], models / "changing.scene"), shutil.copy(MODELS / "pyramid.dat", models)
    (models / "bad.stl").write_text("solid")
    (models / "cloud.xyz").write_text("0 0 0\n1 0 0\n0 1 1\n")
    (models / "empty").mkdir()
    (models / "sky.hdr").write_bytes(RUNS)
    (models / "bad.hdr").write_bytes(RUNS[:99])
    (moving := models / "moving.scene").write_text(MOVING)
    (models / "bending.glb").write_bytes(_bending_square())
    splats = [struct.pack("<6f8B", *place, 0.3, 0.3, 0.1, 200, 90, 30, 255, 255, 128, 128, 128) for place in np.eye(3)]
    (models / "three.splat").write_bytes(b"".join(splats))
    others = [models / name for name in ("bending.glb", "three.splat", "bad.stl", "cloud.xyz")]
    others += [models / name for name in ("absent.obj", "empty", ".", "sky.hdr", "bad.hdr")]
    return [Path(changing), *scenes, moving, moving, Path(solid), *others, *[Path(changing)] * 3]


def _bending_square():
    model = Gltf().painted()
    model.attributes["JOINTS_0"] = model.accessor(np.outer((0, 0, 1, 1), (1, 0, 0, 0)), "B")
    model.attributes["WEIGHTS_0"] = model.accessor([[1, 0, 0, 0]] * 4)
    model.node |= {"skin": 0, "children": [1, 2]}
    model.json["nodes"] += [{}, {}]
    model.json["skins"] = [{"joints": [1, 2]}]
    keys = {"input": model.accessor([[0], [1]]), "output": model.accessor([[0, 0, 0], [0, 0, 1]])}
    channel = {"sampler": 0, "target": {"node": 2, "path": "translation"}}
    model.json["animations"] = [{"samplers": [keys], "channels": [channel]}] * 2
    return model.binary()


def alive(kind):
    gc.collect()
    return sum(issubclass(type(thing), kind) for thing in gc.get_objects())


def main(events=100_000, seed=1):
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), display():
        monkey = Monkey(Screen, seed)
        for _ in range(10):
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                monkey.play(events // 10)
            objects = alive(object)
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
            print(f"{monkey.events:>7} events: {resident:.0f} MiB, {objects} objects", flush=True)
        monkey.screen.close()
        print("wrote", dict(Counter(file.suffix for file in Path().glob("*-*.*"))))
    sys.exit("\n".join(monkey.surprises) or None)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
