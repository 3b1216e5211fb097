"""The mouse: picks, drags and the wheel over the picture, and clicks in the tree."""

from dataclasses import replace

import numpy as np

from raster.arrays import Vector
from raster.pipeline.picking import Hit
from raster.scene.flat import Flat
from viewer.interaction import tools
from viewer.interaction.document import extent
from viewer.interaction.dragging import DRAG_ACTIONS, Drag, Grip
from viewer.interaction.events import MouseDown, MouseMove, MouseUp, Point, Wheel
from viewer.interaction.navigation import freed, looked, zoomed
from viewer.interaction.outline import SCROLLBAR_WIDTH
from viewer.interaction.selection import Selection
from viewer.interaction.shot import Placement
from viewer.interaction.state import State

_WHEEL_LINES = 3
_WHEEL_GLIDE = 0.35
"""A notch of the wheel takes this share of the time that other changes of view take."""
_MOST_NOTCHES = 20


class Pointer:
    def __init__(self, state: State) -> None:
        self._state = state
        self._thumb_hold: int | None = None
        """How far below its top the scrollbar's handle is held."""
        self._anchor: tuple[Flat, Vector] | None = None
        """What the wheel last zoomed toward, so that a run of notches needs one pick."""

    def press(self, event: MouseDown) -> None:
        state = self._state
        action = state.settings.keys.action(event.button, event.modifiers)
        if state.drag:
            return
        if state.shows_help:
            state.shows_help = False
        elif state.over_tree:
            if event.button == "mouse1":
                self._click_tree(event.position)
        elif action == "pick":
            tools.pick(state, state.aim)
        elif action in DRAG_ACTIONS and not state.mouse_look:
            self._begin_drag(action, event)
        elif state.mouse_look and state.ruler is not None and event.button == "mouse1":
            tools.measure_to(state, state.aim)

    def move(self, event: MouseMove) -> None:
        state = self._state
        if self._thumb_hold is not None:
            state.document.outline.put_thumb(event.position[1] - self._thumb_hold)
        elif state.drag:
            state.drag.follow(event.position)
            if (
                state.drag.started
                and state.view.playback
                and (state.drag.grip or not state.view.playback.turns_subject)
            ):
                state.view.playback = None
        elif state.mouse_look and event.step != (0, 0):
            speed = state.settings.window.look_speed
            state.view.change(lambda camera: looked(camera, event.step[0] * abs(speed), -event.step[1] * speed))

    def release(self, event: MouseUp) -> None:
        state, drag = self._state, self._state.drag
        self._thumb_hold = None
        if drag is None or drag.button != event.button:
            return
        self.move(MouseMove(event.position))
        state.drag = None
        if not drag.started:
            if state.ruler is not None and event.button == "mouse1":
                tools.measure_to(state, state.aim)
        elif drag.grip:
            state.view.change(freed)
            state.document.history.edit(drag.action, drag.grip.path, transform=drag.transform(drag.grip))
        else:
            state.view.change(drag.camera)

    def let_go(self) -> None:
        self._state.drag = self._thumb_hold = None

    def wheel(self, event: Wheel) -> None:
        state = self._state
        if state.shows_help:
            state.help_scroll -= event.notches * _WHEEL_LINES
        elif state.over_tree:
            state.document.outline.scroll(-event.notches * _WHEEL_LINES)
        elif event.notches and state.settings.keys.action("wheel", event.modifiers - {"shift"}):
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
        drag = Drag(action, event.button, event.position, state.size, state.settings.window.drag_speed, document.span)
        # With the ruler out, or nothing of the part to see, a drag is for getting a better view.
        if not document.selection.level or state.ruler is not None or not document.shows(path):
            state.drag = drag
            return

        def grip() -> Grip:
            return Grip(path, Placement.of(document.scene.flat(), path), *extent(document.scene, path), camera)

        state.ask(grip, lambda held: setattr(state, "drag", replace(drag, grip=held)))

    def _click_tree(self, position: Point) -> None:
        document, outline = self._state.document, self._state.document.outline
        if (thumb := outline.thumb()) and position[0] >= outline.width - SCROLLBAR_WIDTH:
            hold = position[1] - thumb[0]
            self._thumb_hold = hold if 0 <= hold < thumb[1] else thumb[1] // 2
            outline.put_thumb(position[1] - self._thumb_hold)
        elif found := outline.under(position):
            row, part = found
            path = outline.tree.path(row)
            if part == "fold":
                outline.toggle_fold(row)
            elif part == "switch":
                document.toggle(path)
            else:
                document.select(Selection.of(path))
