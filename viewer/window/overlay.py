"""Lays out what covers the picture. A layout equals the last one if nothing has changed, and then nothing is drawn."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pygame
from pygame import Rect, Surface

from raster.arrays import Vector
from raster.scene.graph import names
from raster.scene.measure import enclosure
from viewer.interaction.events import Point
from viewer.interaction.notices import COMPILING, answer_under
from viewer.interaction.shot import Shot
from viewer.interaction.state import State
from viewer.window import badges, sheets, style
from viewer.window.style import MARGIN
from viewer.window.tree_panel import tree_panel

_PATIENCE = 0.3
"""Seconds that a job may take before the window says so."""
_READOUT_PERIOD = 0.25
_GAP = 6
_CRAMPED = 200
_WIDEST_MESSAGE = 760
_SEARCH_HINTS = (("Enter", "done"), ("Down", "next"), ("Up", "previous"))


@dataclass
class Layout:
    pieces: list[tuple[Surface, Point, int]] = field(default_factory=list)
    """Each with its top left corner and its opacity, from back to front."""
    ruler: tuple[Point, Point] | None = None

    def place(self, piece: Surface, opacity: float = 1.0, within: Rect | None = None, **anchor: Point) -> Rect:
        box = piece.get_rect(**anchor)
        box = box.clamp(within) if within else box
        self.pieces.append((piece, box.topleft, round(255 * opacity)))
        return box

    def draw(self, screen: Surface) -> None:
        if self.ruler:
            pygame.draw.line(screen, style.INK, *self.ruler, 4)
            pygame.draw.line(screen, style.AMBER, *self.ruler, 2)
        for piece, corner, opacity in self.pieces:
            piece.set_alpha(opacity)
            screen.blit(piece, corner)


class Overlay:
    def __init__(self, state: State) -> None:
        self._state = state
        self._readout = (0.0, 0)
        self._read_at = -math.inf

    def layout(self) -> Layout:
        state, layout = self._state, Layout()
        window = Rect((0, 0), state.size)
        left = state.document.outline.width if state.shows_tree else 0
        margin = MARGIN if window.width - left >= _CRAMPED else 3
        free = Rect(left + margin, margin, max(1, window.width - left - 2 * margin), max(1, window.height - 2 * margin))
        if picture := state.painter.picture:
            self._ruler(layout, picture.shot, free)
            self._locator(layout, picture.shot)
        if state.shows_tree:
            layout.place(tree_panel(state), topleft=(0, 0))
        self._stack(layout, free, self._corners(layout, free) if picture else free.bottom)
        if state.mouse_look:
            layout.place(badges.marker(style.WHITE), center=state.centre)
        if inspection := state.inspection:
            x, y = inspection.position
            layout.place(badges.marker(style.BLUE), center=(x, y))
            layout.place(badges.table(inspection.text, free.width), within=free, topleft=(x + 14, y + 14))
        if state.shows_help:
            keys = state.settings.keys
            most = sheets.help_overflow(keys, state.size) / sheets.HELP_LINE
            state.help_scroll = min(max(state.help_scroll, 0), most)
            scroll = round(state.help_scroll * sheets.HELP_LINE)
            layout.place(sheets.help_sheet(keys, state.size, scroll), center=window.center)
        if state.prompt:
            hovered = answer_under(state.cursor, state.size) if state.cursor else None
            layout.place(sheets.shade(state.size), topleft=(0, 0))
            layout.place(sheets.prompt_sheet(state.prompt.question, state.size, hovered), center=window.center)
        return layout

    def _corners(self, layout: Layout, free: Rect) -> int:
        """Places the path, the readout and the hints. Returns the top of those at the bottom."""
        state, keys = self._state, self._state.settings.keys
        selection = state.document.selection
        hidden = not all(edge.visible for edge in selection.current)
        layout.place(badges.path(names(selection.path), selection.level, hidden, free.width), topright=free.topright)
        # Figures that changed with every frame could not be read.
        if (picture := state.painter.picture) and state.notices.now - self._read_at >= _READOUT_PERIOD:
            self._readout, self._read_at = (state.painter.fps, picture.frame.triangles_drawn), state.notices.now
        readout = layout.place(badges.readout(*self._readout, free.width), bottomleft=free.bottomleft)
        room = free.right - readout.right - _GAP
        if room >= 80:
            offers = [("help", "help"), ("tree", "tree"), ("pick", "pick")]
            offers += [("cancel", "back to the root")] * bool(selection.level)
            hints = tuple((keys.label(action), words) for action, words in offers)
            return layout.place(badges.mode("", None, hints, room), bottomright=free.bottomright).top
        return readout.top

    def _stack(self, layout: Layout, free: Rect, bottom: int) -> None:
        """Modes, work in progress and messages, piled up from the bottom."""
        state, notices, room = self._state, self._state.notices, min(free.width, _WIDEST_MESSAGE)
        pile = [(piece, 1.0) for piece in self._modes(room)]
        if label := self._busy():
            spinner = badges.busy(label, int(notices.now * 10) % badges.SPINNER_STEPS, room)
            if state.painter.picture:
                pile.append((spinner, 1.0))
            else:
                layout.place(spinner, center=free.center)
        if notices.standing:
            pile.append((badges.message(notices.standing, "error", room), 1.0))
        pile += [(badges.message(one.text, one.tone, room), notices.opacity(one)) for one in reversed(notices.messages)]
        for piece, opacity in pile:
            bottom = layout.place(piece, opacity, midbottom=(free.centerx, bottom - _GAP)).top

    def _modes(self, room: int) -> list[Surface]:
        state, keys = self._state, self._state.settings.keys
        modes: list[tuple[str, style.Color, dict[str, str]]] = []
        if playback := state.view.playback:
            name = Path(playback.name).stem.replace("-", " ").capitalize()
            offers = {"pause": "play" if playback.paused else "pause", "record": "record", "cancel": "stop"}
            modes.append((name, style.DIM if playback.paused else style.GREEN, offers))
        if state.take:
            modes.append((f"Recording  {state.notices.now - state.take.began:.0f} s", style.RED, {"record": "finish"}))
        if state.mouse_look:
            modes.append(("Mouse-look", style.BLUE, {"cancel": "free the cursor"}))
        if state.ruler is not None:
            ask = "click the second point" if len(state.ruler) == 1 else "click a point"
            modes.append((f"Measure: {ask}", style.AMBER, {"cancel": "done"}))
        pieces = [
            badges.mode(label, color, tuple((keys.label(action), words) for action, words in offers.items()), room)
            for label, color, offers in modes
        ]
        return [badges.mode("Find", style.BLUE, _SEARCH_HINTS, room), *pieces] if state.search else pieces

    def _busy(self) -> str | None:
        state = self._state
        slow = [job for job in state.jobs.pending if job.label and time.perf_counter() - job.started > _PATIENCE]
        if any(job.started < state.compiled_at and job.lane != "write" for job in slow):
            return COMPILING
        if state.writing:
            return f"Writing the GIF  ·  {state.writing[0].written * 100 // len(state.writing[0].shots)}%"
        # A view that is slow to draw and moving needs no telling.
        told = [job for job in slow if job.lane != "draw" or time.perf_counter() - job.started > 3 * _PATIENCE]
        return (told or slow)[0].label if told or (slow and not state.painter.picture) else None

    def _locator(self, layout: Layout, shot: Shot) -> None:
        """A part that is chosen in the tree may be tiny or deep inside the model, where its halo hardly shows."""
        state, document = self._state, self._state.document
        is_current = shot.halo == document.selection.current and not shot.preview
        if state.shows_tree and is_current and shot.flat.visible[document.row]:
            for centre in _on_screen([enclosure(shot.flat, document.row).mean(axis=0)], shot):
                layout.place(badges.marker(style.GREEN), center=centre)

    def _ruler(self, layout: Layout, shot: Shot, free: Rect) -> None:
        if not (points := self._state.ruler):
            return
        ends = _on_screen(points, shot)
        for end in ends:
            layout.place(badges.marker(style.AMBER), center=end)
        if len(points) == 2:
            seen = Rect((0, 0), self._state.size).clipline(*ends) if len(ends) == 2 else ()
            layout.ruler = (seen[0], seen[1]) if seen else None
            x, y = np.mean(seen or [free.center], axis=0).astype(int).tolist()
            parts = "   ".join(
                f"{axis} {abs(part):.4g}" for axis, part in zip("xyz", points[1] - points[0], strict=True)
            )
            label = badges.note(f"{math.dist(*points):.6g}\n{parts}", free.width)
            layout.place(label, within=free, midbottom=(x, y - 12))


def _on_screen(points: list[Vector], shot: Shot) -> list[Point]:
    """The pixels of those that are ahead of the eye."""
    camera = shot.camera
    ahead = [point for point in points if camera.is_orthographic or (camera.eye - point) @ camera.axes[2] > 0]
    reach = np.clip(camera.project(np.reshape(ahead, (-1, 3)), shot.options.size), -1e6, 1e6)
    return [(int(x), int(y)) for x, y in reach]
