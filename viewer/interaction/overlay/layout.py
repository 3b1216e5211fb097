"""Decides what covers the picture, and where."""

import time
from pathlib import Path

import numpy as np

from raster.arrays import Vector
from raster.caching import memoized
from raster.scene.graph import names
from raster.scene.measure import enclosure
from raster.scene.tree import Tree
from viewer.interaction.events import Point
from viewer.interaction.notices import COMPILING
from viewer.interaction.overlay import axes, badges, sheets, timeline, tree_panel
from viewer.interaction.overlay.kit import AMBER, BLUE, DIM, GREEN, MARGIN, RED, WHITE, Kit, plate
from viewer.interaction.overlay.scene_marks import scene_marks
from viewer.interaction.overlay.sliders import sliders
from viewer.interaction.shot import Shot
from viewer.interaction.state import State
from viewer.interaction.view_model import Block, Box, Color, Piece

_PATIENCE = 0.3
"""Seconds that a job may take before the overlay says so."""
_GAP = 6
_CRAMPED = 200
_ROOMY = (400, 360)
"""The least picture that has the axes over it."""
_WIDEST_MESSAGE = 760
_SEARCH_HINTS = (("Enter", "done", None), ("Down", "next", None), ("Up", "previous", None))
_MIDDLE = (0.5, 0.5)


class Layout:
    def __init__(self, state: State) -> None:
        self.pieces: list[Piece] = []
        self._state, self._kit = state, Kit.of(state.metrics)
        kit, tree_width = self._kit, state.tree_width
        self._window = width, height = kit.in_units(state.window)
        margin = MARGIN if width - tree_width >= kit.x(_CRAMPED) else 3
        x, y = kit.x(margin), kit.y(margin)
        self._free = Box(tree_width + x, y, max(1, width - tree_width - 2 * x), max(1, height - 2 * y))
        self._axes_width = 0
        state.document.outline.capacity = tree_panel.capacity(kit, height)

        if picture := state.painter.picture:
            self._locator(picture.shot)
            if self._free.width >= kit.x(_ROOMY[0]) and height >= kit.y(_ROOMY[1]):
                hovered = state.hovered and state.hovered.value
                indicator = axes.indicator(kit, picture.shot.camera, hovered)
                self._axes_width = self._place(indicator, self._free[:2], (0, 0)).width
        if state.shows_tree:
            self._place(tree_panel.tree_panel(kit, state, (tree_width, height)), (0, 0), (0, 0))
        self._pile(self._corners() if picture else self._free.bottom)
        self.pieces[:0] = scene_marks(state, kit, self.pieces)
        self._aims()
        self._sheets()

    def _place(
        self, block: Block, at: Point, anchor: tuple[float, float], opacity: float = 1.0, kept_in: bool = False
    ) -> Box:
        """`anchor` is the point of the block that goes there, in shares of its width and height."""
        left, top, free = at[0] - int(anchor[0] * block.width), at[1] - int(anchor[1] * block.height), self._free
        if kept_in:
            left = max(free.left, min(left, free.right - block.width))
            top = max(free.top, min(top, free.bottom - block.height))
        self.pieces.append(Piece(block, left, top, opacity))
        return Box(left, top, block.width, block.height)

    def _from_picture(self, pixel: tuple[float, float]) -> Point:
        return self._kit.in_units((pixel[0] + self._state.box.left, pixel[1]))

    def _hints(self, offers: dict[str, str]) -> tuple[badges.Hint, ...]:
        keys = self._state.keys
        return tuple((keys.label(action), words, action) for action, words in offers.items() if keys.bindings[action])

    def _corners(self) -> int:
        """Places the path, the readout and the hints. Returns the top of those at the bottom."""
        state, kit, free, selection = self._state, self._kit, self._free, self._state.document.selection
        hidden = not all(edge.visible for edge in selection.current)
        path = badges.path(kit, names(selection.path), selection.level, hidden, free.width - self._axes_width)
        self._place(path, (free.right, free.top), (1, 0))
        kind = _kind_of_primitive(state.document.outline.tree)
        figures = badges.readout(kit, *state.painter.meter.reading, kind, state.painter.progress, free.width)
        readout = self._place(figures, (free.left, free.bottom), (0, 1))
        room = free.right - readout.right - kit.x(_GAP)
        if room < kit.x(80):
            return readout.top
        offers = {"walk": "walk", "tree": "tree", "pick": "pick", "palette": "any action"}
        if state.view.walker:
            del offers["walk"]
        if selection.level:
            may_ride = state.document.player.clip and not state.view.ride
            offers = {"cancel": "back to the root", **({"ride": "ride along"} if may_ride else {})}
        hints = *self._hints({"help": "help"}), *self._flight_hint(), *self._hints(offers)
        return self._place(badges.mode(kit, "", None, hints, room), (free.right, free.bottom), (1, 1)).top

    def _flight_hint(self) -> list[badges.Hint]:
        caps = self._state.keys.caps(("fly_forward", "fly_left", "fly_back", "fly_right"))
        return [("".join(caps), "move" if self._state.view.walker else "fly", None)] if caps else []

    def _pile(self, bottom: int) -> None:
        """Modes, work in progress and messages, piled up from the bottom."""
        state, kit, free, notices = self._state, self._kit, self._free, self._state.notices
        room, middle = min(free.width, kit.x(_WIDEST_MESSAGE)), free.left + free.width // 2
        pile = [(block, 1.0) for block in (*self._timeline(room), *sliders(kit, state, room), *self._modes(room))]
        if label := _busy(state):
            spinner = badges.busy(kit, label, int(notices.now * 10) % badges.SPINNER_STEPS, room)
            if state.painter.picture:
                pile.append((spinner, 1.0))
            else:
                self._place(spinner, (middle, free.top + free.height // 2), _MIDDLE)
        if notices.standing:
            pile.append((badges.message(kit, notices.standing, "error", room), 1.0))
        for one in reversed(notices.messages):
            pile.append((badges.message(kit, one.text, one.tone, room), 1.0 if kit.in_cells else notices.opacity(one)))
        for block, opacity in pile:
            bottom = self._place(block, (middle, bottom - kit.y(_GAP)), (0.5, 1), opacity).top

    def _timeline(self, room: int) -> list[Block]:
        """And above it, the key for the button under the cursor."""
        state, spot = self._state, self._state.hovered
        if not state.document.player.clips:
            return []
        bar = timeline.timeline(self._kit, state.document.player, room)
        if not any(spot and own[1:] == spot[1:] and own.kind == "action" for own in bar.spots) or spot is None:
            return [bar]
        return [bar, badges.mode(self._kit, "", None, self._hints({spot.value: spot.value.replace("_", " ")}), room)]

    def _modes(self, room: int) -> list[Block]:
        state = self._state
        modes: list[tuple[str, Color, dict[str, str]]] = []
        if playback := state.view.playback:
            name = Path(playback.name).stem.replace("-", " ").capitalize()
            offers = {"pause": "play" if playback.paused else "pause", "record": "record", "cancel": "stop"}
            modes.append((name, DIM if playback.paused else GREEN, offers))
        if state.view.walker:
            offers = {"jump" if state.uses_pad else "pause": "jump", "fly_up": "rise", "mouse_look": "mouse-look"}
            modes.append(("Walking", GREEN, offers | {"walk": "fly"}))
        if state.view.ride:
            modes.append((f"Riding with {state.view.ridden[-1].node.name}", GREEN, {"ride": "get off"}))
        if state.take:
            modes.append((f"Recording  {state.notices.now - state.take.began:.0f} s", RED, {"record": "finish"}))
        if state.mouse_look:
            modes.append(("Mouse-look", BLUE, {"cancel": "free the cursor"}))
        if ruler := state.ruler:
            offers = {"next_measure": ruler.next_kind, "erase_measure": "erase", "cancel": "done"}
            modes.append((ruler.prompt, AMBER, offers))
        blocks = [badges.mode(self._kit, label, color, self._hints(offers), room) for label, color, offers in modes]
        return [badges.mode(self._kit, "Find", BLUE, _SEARCH_HINTS, room), *blocks] if state.search else blocks

    def _aims(self) -> None:
        state, kit = self._state, self._kit
        if state.mouse_look or state.uses_pad:
            self._place(badges.marker(kit, WHITE), self._from_picture(state.centre), _MIDDLE)
        if inspection := state.inspection:
            x, y = self._from_picture(inspection.position)
            self._place(badges.marker(kit, BLUE), (x, y), _MIDDLE)
            table = badges.table(kit, inspection.text, self._free.width)
            self._place(table, (x + kit.x(14), y + kit.y(14)), (0, 0), kept_in=True)

    def _sheets(self) -> None:
        state, kit, window = self._state, self._kit, self._window
        centre = window[0] // 2, window[1] // 2
        if state.shows_help:
            state.help_scroll = min(max(state.help_scroll, 0), sheets.help_overflow(kit, state.keys, window))
            self._place(sheets.help_sheet(kit, state.keys, window, round(state.help_scroll)), centre, _MIDDLE)
        if state.palette:
            sheet = sheets.palette_sheet(kit, state.keys, state.palette, window)
            self._place(sheet, (centre[0], window[1] // 8), (0.5, 0))
        if state.prompt:
            hovered = state.hovered.value if state.hovered and state.hovered.kind == "answer" else None
            if not kit.in_cells:
                self._place(plate(*window, (0, 0, 0, 110), 0), (0, 0), (0, 0))
            self._place(sheets.prompt_sheet(kit, state.prompt.question, window, hovered), centre, _MIDDLE)

    def _locator(self, shot: Shot) -> None:
        """A part that is chosen in the tree may be tiny or deep inside the model, where its halo hardly shows."""
        state, document = self._state, self._state.document
        is_current = shot.halo == document.selection.current and shot.flat.tree is document.outline.tree
        if state.shows_tree and is_current and not shot.preview and shot.flat.visible[document.row]:
            for centre in self._on_screen([enclosure(shot.shown().flat(), document.row).mean(axis=0)], shot):
                self._place(badges.marker(self._kit, GREEN), centre, _MIDDLE)

    def _on_screen(self, points: list[Vector], shot: Shot) -> list[Point]:
        """The places of those that are ahead of the eye."""
        camera = shot.camera
        ahead = [point for point in points if camera.is_orthographic or (camera.eye - point) @ camera.axes[2] > 0]
        reach = np.clip(camera.project(np.reshape(ahead, (-1, 3)), shot.options.size), -1e6, 1e6)
        return [self._from_picture(pixel) for pixel in reach.tolist()]


@memoized()
def _kind_of_primitive(tree: Tree) -> str:
    kinds = {"splats" if hasattr(mesh, "harmonics") else mesh.kind for mesh in tree.meshes} or {"triangles"}
    return kinds.pop() if len(kinds) == 1 else "primitives"


def _busy(state: State) -> str | None:
    slow = [job for job in state.jobs.pending if job.label and time.perf_counter() - job.started > _PATIENCE]
    if any(job.started < state.compiled_at and job.lane != "write" for job in slow):
        return COMPILING
    if state.writing:
        return f"Writing the GIF  ·  {state.writing[0].written * 100 // len(state.writing[0].shots)}%"
    # A view that is slow to draw and moving needs no telling.
    told = [job for job in slow if job.lane != "draw" or time.perf_counter() - job.started > 3 * _PATIENCE]
    return (told or slow)[0].label if told or (slow and not state.painter.picture) else None
