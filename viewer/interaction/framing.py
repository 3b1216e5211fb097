"""Actions that hand the camera over: to a named view, a framed one, or a motion."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.camera.framing import Support, fitted, view_direction
from raster.camera.motions import make_motion
from raster.options import Size
from viewer.interaction.document import extent
from viewer.interaction.looks import LOOK_ACTIONS
from viewer.interaction.navigation import freed, other_projection, shows_all
from viewer.interaction.shot import Placement
from viewer.interaction.state import State
from viewer.interaction.view import Playback

_NEARLY = 1.3
"""A view that would show all of a scene if it were this much wider is no close-up."""


def _glide(state: State, goal: Camera) -> None:
    state.view.glide(goal, state.settings.window.glide_seconds)


def _glide_to_framed(state: State, work: Callable[[], Camera]) -> None:
    def glide(goal: Camera) -> None:
        _glide(state, goal)
        state.view.has_roamed = state.view.needs_pivot = False

    state.ask(work, glide)


def reset_view(state: State) -> None:
    view, home = state.view, partial(state.home, state.document)
    view.ride = None
    _glide_to_framed(state, partial(home, state.size))
    if state.shows_tree:
        state.ask(partial(home, state.window), lambda wide: setattr(view, "before_tree", (wide, view.goal)))


def frame(state: State) -> None:
    path = state.document.selection.current
    if not state.document.shows(path):
        state.notices.say(f"Nothing of {path[-1].node.name} is showing")
        return
    support = partial(state.posed().support, path=path)
    _glide_to_framed(state, partial(fitted, freed(state.view.goal), support, state.size))


def named_view(state: State, name: str) -> None:
    look_from(state, view_direction(name, state.document.scene.up))
    state.notices.say(f"{name.title()} view")


def look_from(state: State, backward: Vector) -> None:
    """A scene that was in sight stays so. A close-up stays as close."""
    scene, sweep, size = state.posed(), state.document.sweep(state.options()), state.size

    def turned(camera: Camera) -> Camera:
        goal = camera.moved(camera.target + camera.distance * backward, camera.target, scene.up)
        return _refitted(goal, sweep, size) if _is_in_sight(camera, scene.support, size) else goal

    state.refocus(lambda: state.ask(partial(turned, freed(state.view.goal)), partial(_glide, state)))


def next_clip(state: State) -> None:
    """A scene that was in sight stays so, wherever the new clip takes it."""
    before = state.posed()
    state.document.player.next_clip()
    _keep_in_sight(state, before.support, state.size, lambda _: None)


def switch_dimensions(state: State) -> None:
    """A scene that was in sight gets room for them."""
    before = state.posed()
    LOOK_ACTIONS["dimensions"](state)
    _keep_in_sight(state, before.support, state.size, lambda _: None)


def show_tree(state: State, shown: bool) -> None:
    """The view backs off to make room if it has to, and comes back if it has been left alone."""
    view, size = state.view, state.size
    if shown == state.shows_tree:
        return
    before, view.before_tree = view.before_tree, None
    is_left_alone = before and before[1] is view.goal
    state.shows_tree, view.camera = shown, freed(view.camera)
    if shown:
        camera = view.goal
        _keep_in_sight(state, state.posed().support, size, lambda goal: setattr(view, "before_tree", (camera, goal)))
    elif before and is_left_alone:
        _glide(state, before[0])


def _keep_in_sight(state: State, subject: Support, size: Size, moved: Callable[[Camera], object]) -> None:
    """After a change to the scene or the picture, which were as given. A view that is being steered is left be."""
    view = state.view
    if view.has_roamed or view.ride or view.playback or not state.painter.picture:
        return
    camera, sweep, new_size = freed(view.goal), state.document.sweep(state.options()), state.size

    def glide(goal: Camera) -> None:
        if goal is not camera:
            _glide(state, goal)
            moved(goal)

    state.ask(lambda: _refitted(camera, sweep, new_size) if _is_in_sight(camera, subject, size) else camera, glide)


def _is_in_sight(camera: Camera, subject: Support, size: Size) -> bool:
    return shows_all(replace(camera, extent=_NEARLY * camera.extent), subject, size)


def _refitted(camera: Camera, subject: Support, size: Size) -> Camera:
    return camera if shows_all(camera, subject, size) else fitted(camera, subject, size)


def switch_projection(state: State) -> None:
    def switch() -> None:
        _glide(state, goal := other_projection(freed(state.view.goal)))
        state.notices.say("Orthographic" if goal.is_orthographic else "Perspective")

    state.refocus(switch)


def play(state: State, name: str) -> None:
    """Plays a motion about the selection, from the current view; or stops it, if it is playing."""
    document, view, settings, scene = state.document, state.view, state.settings.window, state.posed()
    if view.playback and view.playback.name == name:
        view.stop(settings.glide_seconds)
        return
    path = document.selection.current if document.shows(document.selection.current) else document.selection.path[:1]

    def start(centre: Vector) -> None:
        camera = freed(view.goal)
        if view.has_roamed and len(path) == 1 and name != "spin":
            centre = camera.target
        motion = make_motion(name, camera, centre, scene.up, aspect=state.size[0] / state.size[1])
        playback = Playback(name, motion, path, settings.motion_seconds)
        if playback.turns_subject:
            Placement.of(scene.flat(), path)
        state.steering.stop()
        view.play(playback)

    state.refocus(lambda: state.ask(lambda: extent(scene, path)[0], start))
