"""Seeded random use of the whole window. The long run: python -m tests.viewer.window.monkey [EVENTS [SEED]]"""

import contextlib
import gc
import io
import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.viewer.window.screen import Screen  # isort: skip (it silences pygame's banner)

import pygame

from tests.viewer.interaction.fixtures import written
from viewer.interaction.bindings import BUTTONS
from viewer.paths import MODELS
from viewer.settings import load_settings
from viewer.window.display import display

SETTINGS = "[window]\nmotion_seconds = 0.4\ngif_size = '40x30'\ngif_fps = 5"
FORESEEN = re.compile(
    r"bad\.stl|absent\.obj|no model in this folder|Is a directory|changing\.scene|needs a perspective camera"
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
        self.screen = open_screen(self._files[0], settings=load_settings(Path("monkey.toml")))
        self.state = self.screen.state
        self._chords = [binding for bound in self.state.settings.keys.bindings.values() for binding in bound]
        self._chords = [chord for chord in self._chords if chord.key not in (*BUTTONS, "wheel")]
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
        end = self.events + events
        while self.events < end:
            move = self._answer if (self.state.prompt or self.state.search) and self.random.random() < 0.4 else None
            (move or self.random.choices(list(moves), list(moves.values()))[0])()
            self.screen.now += self.random.choice((0, 0, 0.005, 0.02, 0.3))
            # Most events arrive while work is under way.
            self.random.choices((self.screen.tick, self.screen.settle, lambda: None), (3, 1, 3))[0]()
            self.state.running = True
        self.screen.settle()

    @property
    def surprises(self):
        return [text for text in self.complaints if not FORESEEN.search(text)]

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
        self.screen.resize(tuple(self.random.choice((1, 2, 17, 65, 90, 120, 160, 333)) for _ in range(2)))

    def _drop(self):
        for file in self.random.choices(self._files, k=self.random.choice((1, 1, 1, 2))):
            self._post(pygame.DROPFILE, file=str(file))

    def _rewrite(self):
        self.events += 1
        text = self._files[self.random.choice((1, 2))].read_text()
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
    others = [models / name for name in ("bad.stl", "cloud.xyz", "absent.obj", "empty", ".")]
    return [Path(changing), *scenes, Path(solid), *others, *[Path(changing)] * 3]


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
