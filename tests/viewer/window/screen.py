"""The driver, with the pygame window round its session."""

from viewer.window.app import window_on  # isort: skip (it silences pygame's banner)

from contextlib import ExitStack

import pygame

from tests.viewer.interaction.driver import Driver


class Screen(Driver):
    window = None

    def tick(self, seconds=0):
        self.now += seconds
        if not self.window:
            self.closing = ExitStack()
            self.window = self.closing.enter_context(window_on(self.session))
        self.window.step(self.now)
        self.shown = self.session.step(self.now, may_draw=self.window._is_seen)

    def post(self, kind, **attributes):
        pygame.event.post(pygame.event.Event(kind, attributes))

    def post_key(self, kind, key, mod=0, unicode="", scancode=0):
        self.post(kind, key=key, mod=mod, unicode=unicode, scancode=scancode)

    def resize(self, size):
        self.window.native.size = size

    def close(self):
        self.session.close()
        self.closing.close()

    def pixels(self):
        """(h, w, 3): the picture and its overlay, at rest."""
        self.wait(0.7, 0.35)
        return pygame.surfarray.array3d(self.window.native.get_surface()).swapaxes(0, 1).astype(int)
