"""Actions that hand the camera over: to a named view, a framed one, or a motion."""

from collections.abc import Callable
from functools import partial

from raster.arrays import Vector
from raster.camera.camera import Camera
from raster.camera.framing import fitted, view_direction
from raster.camera.motions import make_motion
from viewer.interaction.document import extent
from viewer.interaction.navigation import freed, other_projection, shows_all
from viewer.interaction.shot import Placement
from viewer.interaction.state import State
from viewer.interaction.view import Playback


def _glide(state: State, goal: Camera) -> None:
    state.view.glide(goal, state.settings.window.glide_seconds)


def _glide_to_framed(state: State, work: Callable[[], Camera]) -> None:
    def glide(goal: Camera) -> None:
        _glide(state, goal)
        state.view.has_roamed = state.view.needs_pivot = False

    state.ask(work, glide)


def reset_view(state: State) -> None:
    state.view.ride = None
    _glide_to_framed(state, partial(state.home, state.document, state.size))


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
    """A scene that was all in sight stays so. A close-up stays as close."""
    scene, size = state.posed(), state.size

    def turned(camera: Camera) -> Camera:
        goal = camera.moved(camera.target + camera.distance * backward, camera.target, scene.up)
        return (
            fitted(goal, scene.support, size)
            if shows_all(camera, scene.support, size) > shows_all(goal, scene.support, size)
            else goal
        )

    state.refocus(lambda: state.ask(partial(turned, freed(state.view.goal)), partial(_glide, state)))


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
