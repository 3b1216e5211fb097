"""What each key does, by its name in the key map."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.camera.framing import fitted, view_direction
from raster.camera.motion_names import MOTIONS
from raster.camera.motions import make_motion
from raster.camera.transforms import IDENTITY
from raster.options import SHADINGS, Options
from viewer.interaction import capture, tools
from viewer.interaction.document import extent
from viewer.interaction.history import Edit
from viewer.interaction.navigation import freed, other_projection
from viewer.interaction.search import Search
from viewer.interaction.selection import Selection
from viewer.interaction.shot import Placement
from viewer.interaction.state import State
from viewer.interaction.view import Playback


def _step_path(state: State, levels: int) -> None:
    state.document.select(state.document.selection.stepped(levels))


def _step_tree(state: State, by: int) -> None:
    document = state.document
    tree = document.outline.tree
    document.select(Selection.of(tree.path((document.row + by) % len(tree.edge))))


def _reset(state: State) -> None:
    selection = state.document.selection
    if selection.level:
        state.document.history.edit("reset", selection.current, transform=IDENTITY)
        state.notices.say(f"Reset {selection.name}")
    else:
        _reset_view(state)


def _hide(state: State) -> None:
    selection = state.document.selection
    edge = selection.current[-1]
    if selection.level or not edge.visible:
        state.document.toggle(selection.current)
        hint = f"  ·  {state.keys.label('hide')} shows it again"
        state.notices.say(f"Showing {selection.name}" if edge.visible else f"Hid {selection.name}{hint}")
    else:
        state.notices.say(f"{state.keys.label('pick')} a part first")


def _retrace(state: State, word: str, edit: Edit | None) -> None:
    state.notices.say(f"{word.title()}: {edit.verb} {edit.path[-1].node.name}" if edit else f"Nothing to {word}")


def _cancel(state: State) -> None:
    """Backs out of one thing at a time, the most recent kind first."""
    if state.drag:
        state.drag = None
    elif state.shows_help:
        state.shows_help = False
    elif state.mouse_look:
        state.mouse_look = False
    elif state.inspection:
        state.inspection = None
    elif state.ruler is not None:
        state.ruler = None
    elif state.view.playback:
        state.view.stop(state.settings.window.glide_seconds)
    else:
        state.document.select(Selection.of(state.document.selection.path[:1]))


def _glide(state: State, goal: Camera) -> None:
    state.view.glide(goal, state.settings.window.glide_seconds)


def _reset_view(state: State) -> None:
    state.ask(partial(state.document.home, state.size), partial(_glide, state))


def _named_view(state: State, name: str) -> None:
    camera, up = freed(state.view.goal), state.document.scene.up
    _glide(state, camera.moved(camera.target + camera.distance * view_direction(name, up), camera.target, up))
    state.notices.say(f"{name.title()} view")


def _switch_projection(state: State) -> None:
    _glide(state, goal := other_projection(freed(state.view.goal)))
    state.notices.say("Orthographic" if goal.is_orthographic else "Perspective")


def _frame(state: State) -> None:
    scene, path = state.document.scene, state.document.selection.current
    if not state.document.shows(path):
        state.notices.say(f"Nothing of {path[-1].node.name} is showing")
        return
    support = partial(scene.support, path=path)
    state.ask(partial(fitted, freed(state.view.goal), support, state.size), partial(_glide, state))


def play(state: State, name: str) -> None:
    """Plays a motion about the selection, from the current view; or stops it, if it is playing."""
    document, view, settings = state.document, state.view, state.settings.window
    if view.playback and view.playback.name == name:
        view.stop(settings.glide_seconds)
        return
    path = document.selection.current if document.shows(document.selection.current) else document.selection.path[:1]

    def start(centre: Vector) -> None:
        aspect = state.size[0] / state.size[1]
        motion = make_motion(name, freed(view.goal), centre, document.scene.up, aspect=aspect)
        playback = Playback(name, motion, path, settings.motion_seconds)
        if playback.turns_subject:
            Placement.of(document.scene.flat(), path)
        view.play(playback)

    state.ask(lambda: extent(document.scene, path)[0], start)


def _pause(state: State) -> None:
    if state.view.playback:
        state.view.playback.paused ^= True


def _step_shading(state: State, by: int) -> None:
    state.looks["shading"] = shading = SHADINGS[(SHADINGS.index(state.options().shading) + by) % len(SHADINGS)]
    state.notices.say(f"Shading: {shading}")


def _switch_look(state: State, name: str) -> None:
    state.looks[name] = on = not getattr(state.options(), name)
    state.notices.say(f"{'Ambient occlusion' if name == 'ao' else name.title()} {'on' if on else 'off'}")


def _next_background(state: State) -> None:
    own = Options(**state.settings.options(state.document.scene.look)).background
    choices = list(dict.fromkeys([own, *state.settings.window.backgrounds]))
    current = state.options().background
    state.looks["background"] = choices[(choices.index(current) + 1) % len(choices) if current in choices else 0]


def _find(state: State) -> None:
    state.search, state.shows_help, state.mouse_look = Search(state.document), False, False
    state.show_tree(True)
    state.steering.release_all()


def _flip(state: State, flag: str) -> None:
    setattr(state, flag, not getattr(state, flag))


ACTIONS: dict[str, Callable[[State], object]] = {
    "select_parent": partial(_step_path, levels=-1),
    "select_child": partial(_step_path, levels=1),
    "select_previous": partial(_step_tree, by=-1),
    "select_next": partial(_step_tree, by=1),
    "reset": _reset,
    "hide": _hide,
    "undo": lambda state: _retrace(state, "undo", state.document.history.undo()),
    "redo": lambda state: _retrace(state, "redo", state.document.history.redo()),
    "cancel": _cancel,
    "mouse_look": partial(_flip, flag="mouse_look"),
    **{f"view_{name}": partial(_named_view, name=name) for name in ("front", "right", "top", "isometric")},
    "orthographic": _switch_projection,
    "frame": _frame,
    "reset_view": _reset_view,
    "next_shading": partial(_step_shading, by=1),
    "previous_shading": partial(_step_shading, by=-1),
    **{option.name: partial(_switch_look, name=option.name) for option in fields(Options) if option.type is bool},
    "next_background": _next_background,
    **{f"play_{name.replace('-', '_')}": partial(play, name=name) for name in MOTIONS},
    "pause": _pause,
    "record": capture.record,
    "tree": lambda state: state.show_tree(not state.shows_tree),
    "find": _find,
    "inspect": tools.inspect,
    "measure": tools.toggle_ruler,
    "help": partial(_flip, flag="shows_help"),
    "screenshot": capture.screenshot,
    "print_command": capture.print_command,
}
"""Held keys are in steering.py, and the keys that open and save files are the session's."""
