"""The mouse: picks, drags and the wheel over the picture, and clicks on the overlay."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from raster.arrays import Vector
from raster.pipeline.picking import Hit
from raster.scene.flat import Flat
from viewer.interaction import cutting, framing, tools
from viewer.interaction.document import extent
from viewer.interaction.dragging import DRAG_ACTIONS, Drag, Grip
from viewer.interaction.events import MouseDown, MouseMove, MouseUp, Point, Wheel
from viewer.interaction.navigation import freed, zoomed
from viewer.interaction.overlay.layout import Layout
from viewer.interaction.overlay.tree_panel import TREE_SPOTS
from viewer.interaction.selection import Selection
from viewer.interaction.shot import Placement
from viewer.interaction.state import State
from viewer.interaction.view_model import Piece, Spot, spot_under

_WHEEL_LINES = 3
_WHEEL_GLIDE = 0.35
"""A notch of the wheel takes this share of the time that other changes of view take."""
_MOST_NOTCHES = 20
_STEERING = 2.5
"""How much faster than mouse-look a drag turns the eye, since it ends at the screen's edge."""


class Pointer:
    def __init__(self, state: State, act: Callable[[str], object]) -> None:
        self._state, self._act = state, act
        self._slide: Callable[[Point], object] | None = None
        """Takes the cursor's place in the overlay, while a slider is held."""
        self._steered_from: Point | None = None
        """Where the cursor last was, in a drag that turns the eye."""
        self._anchor: tuple[Flat, Vector] | None = None
        """What the wheel last zoomed toward, so that a run of notches needs one pick."""

    def spot(self, pieces: tuple[Piece, ...] | None = None) -> Spot | None:
        """The part of the overlay that has the cursor, unless the picture has."""
        state = self._state
        if state.cursor is None or state.mouse_look or state.drag or (state.shows_help and not state.prompt):
            return None
        pieces = tuple(Layout(state).pieces) if pieces is None else pieces
        return spot_under(pieces, state.metrics.in_units(state.cursor))

    def hover(self, shown: tuple[Piece, ...]) -> None:
        self._state.hovered = self.spot(shown)

    def press(self, event: MouseDown) -> None:
        state = self._state
        action = state.bindings.action(event.button, event.modifiers)
        if state.drag:
            return
        if state.palette:
            spot, state.palette = self.spot(), None
            if spot and spot.kind == "action":
                self._act(spot.value)
        elif state.shows_help:
            state.shows_help = False
        elif (spot := self.spot()) and (spot.kind in TREE_SPOTS or not event.modifiers):
            if event.button == "mouse1":
                self._click(spot, state.metrics.in_units(event.position))
        elif action == "pick":
            tools.pick(state, state.aim)
        elif action == "drag_section":
            follow = cutting.dragging(state, state.aim)
            self._slide = follow and (lambda _: follow(state.aim))
        elif action in DRAG_ACTIONS and state.is_underway and state.ruler is None:
            self._steered_from = None if state.mouse_look else event.position
        elif action in DRAG_ACTIONS and not state.mouse_look:
            self._begin_drag(action, event)
        elif state.mouse_look and state.ruler and event.button == "mouse1":
            state.ruler.click()

    def move(self, event: MouseMove) -> None:
        state = self._state
        if self._slide:
            self._slide(state.metrics.in_units(event.position))
        elif start := self._steered_from:
            speed = _STEERING * state.settings.window.look_speed * state.metrics.points_per_pixel
            state.view.look((event.position[0] - start[0]) * abs(speed), (start[1] - event.position[1]) * speed)
            self._steered_from = event.position
        elif state.drag:
            state.drag.follow(event.position)
            if (
                state.drag.started
                and state.view.playback
                and (state.drag.grip or not state.view.playback.turns_subject)
            ):
                state.view.playback = None
        elif state.mouse_look and event.step != (0, 0):
            speed = state.settings.window.look_speed * state.metrics.points_per_pixel
            state.view.look(event.step[0] * abs(speed), -event.step[1] * speed)

    def release(self, event: MouseUp) -> None:
        state, drag = self._state, self._state.drag
        self._slide, self._steered_from, state.is_scrubbing = None, None, False
        if drag is None or drag.button != event.button:
            return
        self.move(MouseMove(event.position))
        state.drag = None
        if not drag.started:
            if state.ruler and event.button == "mouse1":
                state.ruler.click()
        elif drag.grip:
            state.view.change(freed)
            state.document.history.edit(drag.action, drag.grip.path, transform=drag.transform(drag.grip))
        else:
            state.view.change(drag.camera)

    def let_go(self) -> None:
        self._state.drag, self._slide, self._state.is_scrubbing = None, None, False

    def wheel(self, event: Wheel) -> None:
        state = self._state
        if state.shows_help:
            state.help_scroll -= event.notches * _WHEEL_LINES
        elif (spot := self.spot()) and spot.kind in TREE_SPOTS:
            state.document.outline.scroll(-event.notches * _WHEEL_LINES)
        elif event.notches and not state.view.walker and state.bindings.action("wheel", event.modifiers - {"shift"}):
            self._zoom(state.settings.window.zoom_step ** float(np.clip(event.notches, -_MOST_NOTCHES, _MOST_NOTCHES)))

    def _zoom(self, factor: float) -> None:
        """Toward the surface under the cursor, so that the camera nears it and never goes through."""
        state, shot = self._state, self._state.shot()
        pixel, camera = state.aim, shot.camera
        centre = np.add(pixel, 0.5)

        def glide(anchor: Vector) -> None:
            self._anchor = shot.flat, anchor
            goal = zoomed(freed(state.view.goal), factor, state.document.span, anchor)
            state.view.glide(goal, _WHEEL_GLIDE * state.settings.window.glide_seconds, eases_in=False)

        def glide_to_nearest(hits: list[Hit]) -> None:
            glide(camera.unproject(centre, hits[0].depth if hits else camera.distance, shot.options.size))

        flat, anchor = self._anchor or (None, camera.eye)
        is_ahead = flat is shot.flat and (camera.eye - anchor) @ camera.axes[2] > 0
        if is_ahead and np.abs(camera.project(anchor, state.size) - centre).max() < 0.25:
            glide(anchor)
        else:
            state.ask(lambda: shot.pick(pixel, window=1), glide_to_nearest)

    def _begin_drag(self, action: str, event: MouseDown) -> None:
        state, document = self._state, self._state.document
        path, camera = document.selection.current, state.camera
        scale = state.metrics.points_per_pixel
        speed = state.settings.window.drag_speed * scale
        drag = Drag(action, event.button, event.position, state.size, speed, scale, document.span)
        # With the ruler out, or nothing of the part to see, a drag is for getting a better view.
        if not state.shot().halo or state.ruler is not None or not document.shows(path):
            state.drag = drag
            state.refocus()
            return

        scene = state.posed()

        def grip() -> Grip:
            return Grip(path, Placement.of(scene.flat(), path), *extent(scene, path), camera)

        state.ask(grip, lambda held: setattr(state, "drag", replace(drag, grip=held)))

    def _click(self, spot: Spot, place: Point) -> None:
        document, outline = self._state.document, self._state.document.outline
        match spot.kind:
            case "action":
                self._act(spot.value)
            case "fold":
                outline.toggle_fold(spot.value)
            case "switch":
                document.toggle(outline.tree.path(spot.value))
            case "name":
                document.select(Selection.of(outline.tree.path(spot.value)))
            case "axis":
                framing.look_from(self._state, np.eye(3)[spot.value[0]] * spot.value[1])
            case "timeline":
                left, length = spot.box.left + spot.value // 2, max(1, spot.box.width - spot.value)
                self._slide = lambda at: document.player.seek((at[0] - left) / length)
                self._state.is_scrubbing = True
            case "section" | "explode":
                left, length = spot.box.left + spot.value // 2, max(1, spot.box.width - spot.value)
                self._slide = lambda at: cutting.slide(self._state, spot.kind, (at[0] - left) / length)
            case "scrollbar":
                top, height = spot.value
                hold = place[1] - spot.box.top - top
                start = spot.box.top + (hold if 0 <= hold < height else height // 2)
                self._slide = lambda at: outline.scroll_to_share((at[1] - start) / (spot.box.height - height))
        if self._slide:
            self._slide(place)
