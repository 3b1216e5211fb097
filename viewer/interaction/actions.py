"""What each key does, by its name in the key map."""

from collections.abc import Callable
from functools import partial

from raster.camera.motion_names import MOTIONS
from raster.camera.transforms import IDENTITY
from viewer.interaction import capture, framing, pilot, tools
from viewer.interaction.cutting import CUTTING_ACTIONS
from viewer.interaction.history import Edit
from viewer.interaction.looks import LOOK_ACTIONS
from viewer.interaction.palette import Palette
from viewer.interaction.player import Player
from viewer.interaction.search import Search
from viewer.interaction.selection import Selection
from viewer.interaction.state import State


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
        framing.reset_view(state)


def _hide(state: State) -> None:
    selection = state.document.selection
    edge = selection.current[-1]
    if selection.level or not edge.visible:
        state.document.toggle(selection.current)
        hint = f"  ·  {state.keys.label('hide')} shows it again"
        state.notices.say(f"Showing {selection.name}" if edge.visible else f"Hid {selection.name}{hint}")
    else:
        state.notices.say(f"{state.keys.label('pick')} a part first")


def _isolate(state: State) -> None:
    selection = state.document.selection
    if not selection.level:
        state.notices.say(f"{state.keys.label('pick')} a part first")
        return
    path = selection.current
    switches = {edge: edge in path for above in path[:-1] for edge in above.node.edges}
    state.document.history.switch("isolate", path, switches | {path[0]: True})
    state.notices.say(f"Isolated {selection.name}  ·  {state.bindings.label('show_all')} shows all")


def _show_all(state: State) -> None:
    document = state.document
    document.history.switch(
        "show all of", document.selection.path[:1], dict.fromkeys(document.outline.tree.edges, True)
    )
    state.looks["isolate"] = ""
    state.notices.say("Showing everything")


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
    elif state.view.walker or state.view.ride:
        state.view.walker = state.view.ride = None
    elif state.view.playback:
        state.view.stop(state.settings.window.glide_seconds)
    else:
        state.document.select(Selection.of(state.document.selection.path[:1]))


def _pause(state: State) -> None:
    """Everything that plays stops, or starts again. On foot, this key is the one that hands expect to jump."""
    playback, player = state.view.playback, state.document.player
    if state.view.walker:
        pilot.jump(state)
    elif playback:
        player.paused = playback.paused = not playback.paused
    else:
        player.toggle()


def _control_clip(state: State, control: Callable[[Player], object]) -> None:
    if not state.document.player.clips:
        state.notices.say("Nothing in this scene is animated")
    elif control is Player.next_clip:
        framing.next_clip(state)
    else:
        control(state.document.player)


def _find(state: State) -> None:
    state.search, state.shows_help, state.mouse_look = Search(state.document), False, False
    state.palette = None
    framing.show_tree(state, True)
    state.steering.release_all()


def _open_palette(state: State) -> None:
    state.palette, state.search, state.shows_help, state.mouse_look = Palette(state.bindings), None, False, False
    state.steering.release_all()


def _flip(state: State, flag: str) -> None:
    setattr(state, flag, not getattr(state, flag))


_CLIP_CONTROLS: dict[str, Callable[[Player], object]] = {
    "play_clip": Player.toggle,
    "next_clip": Player.next_clip,
    "step_back": partial(Player.step, by=-1),
    "step_forward": partial(Player.step, by=1),
    "slower": partial(Player.change_speed, by=-1),
    "faster": partial(Player.change_speed, by=1),
}
ACTIONS: dict[str, Callable[[State], object]] = {
    "select_parent": partial(_step_path, levels=-1),
    "select_child": partial(_step_path, levels=1),
    "select_previous": partial(_step_tree, by=-1),
    "select_next": partial(_step_tree, by=1),
    "reset": _reset,
    "hide": _hide,
    "isolate": _isolate,
    "show_all": _show_all,
    "undo": lambda state: _retrace(state, "undo", state.document.history.undo()),
    "redo": lambda state: _retrace(state, "redo", state.document.history.redo()),
    "cancel": _cancel,
    "mouse_look": partial(_flip, flag="mouse_look"),
    **{f"view_{name}": partial(framing.named_view, name=name) for name in ("front", "right", "top", "isometric")},
    "orthographic": framing.switch_projection,
    "frame": framing.frame,
    "reset_view": framing.reset_view,
    **LOOK_ACTIONS,
    "dimensions": framing.switch_dimensions,
    **{f"play_{name.replace('-', '_')}": partial(framing.play, name=name) for name in MOTIONS},
    **CUTTING_ACTIONS,
    "pause": _pause,
    **{name: partial(_control_clip, control=control) for name, control in _CLIP_CONTROLS.items()},
    "walk": pilot.toggle_walking,
    "jump": pilot.jump,
    "ride": pilot.toggle_ride,
    "ghost": pilot.toggle_ghost,
    "pick": lambda state: tools.pick(state, state.aim),
    "record": capture.record,
    "tree": lambda state: framing.show_tree(state, not state.shows_tree),
    "find": _find,
    "palette": _open_palette,
    "inspect": tools.inspect,
    "measure": tools.toggle_ruler,
    "next_measure": tools.next_measure,
    "erase_measure": tools.erase_measure,
    "help": partial(_flip, flag="shows_help"),
    "screenshot": capture.screenshot,
    "print_command": capture.print_command,
}
"""Held keys are in steering.py, and the keys that open and save files are the session's."""
