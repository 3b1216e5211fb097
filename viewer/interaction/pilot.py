"""Moves the camera as the held keys ask: round the pivot, in flight, on foot, or along with a part."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from raster.arrays import Array, Vector, unit
from raster.camera.camera import Camera
from raster.camera.framing import fitted
from raster.scene import collision
from raster.scene.measure import enclosure
from viewer.interaction import walking
from viewer.interaction.navigation import carried, freed, orbited, righted, shifted, zoomed
from viewer.interaction.riding import Mount
from viewer.interaction.state import State
from viewer.interaction.steering import Controls, eased

_FLIGHT_LAG = 0.2
_RIGHTING_LAG = 0.25
_ZOOM_RATE = 3.0
"""How many times bigger things get in a second."""
_SLOWEST, _INDOORS = 0.02, 0.25
"""Flight's pace follows the view's height, between these shares of the scene's span. Outside the scene it has more."""
_CLEARANCE = 0.02
"""How near a surface the eye flies, as a share of its pace."""
_EYE_METRES = 1.6
_WALKABLE_METRES = (8, 5000)
"""The spans that are walked at a person's true size. In others, or with no units, the walker suits the scene."""
_EYES_IN_A_SPAN = 30
_WALKING_FOV = 65
_RIDING_ROOM = 2.5
"""How many times smaller than the picture a part that is ridden with starts."""
_WIDEST_TURN = 90


def advance(state: State, seconds: float) -> None:
    view, settings = state.view, state.settings.window
    controls = state.steering.advance(seconds, settings.shift_boost)
    if view.ride and (move := view.ride.follow(state.posed().flat())) is not None:
        view.carry(partial(carried, move=move))
    _turn(state, controls)
    if view.walker:
        _walk(state, controls.thrust, seconds)
    elif controls.thrust.any() or view.velocity.any():
        _fly(state, controls.thrust, seconds)


def _turn(state: State, controls: Controls) -> None:
    view, speed = state.view, state.settings.window.turn_speed
    orbit, look, zoom = controls.orbit, controls.look, controls.zoom
    if state.is_underway:
        orbit, look, zoom = np.zeros(2), look + orbit, 0.0 if view.walker else zoom
    if look.any():
        # A narrow view turns slowly, to be aimed; a wide one quickly, to get round corners.
        view.look(*(look * speed * min(view.camera.fov, _WIDEST_TURN) / (45 if view.walker else 60)))
    if orbit.any() or zoom:
        state.refocus()
    if orbit.any() and not state.jobs.busy("ask"):
        view.change(lambda camera: orbited(camera, *(orbit * speed)))
    if zoom and not state.jobs.busy("ask"):
        view.change(lambda camera: zoomed(camera, _ZOOM_RATE**zoom, state.document.span))
        view.pace = None


def _fly(state: State, thrust: Array, seconds: float) -> None:
    view, up, span = state.view, state.document.scene.up, state.document.span
    camera, speed = view.camera, state.settings.window.fly_speed
    if camera.is_orthographic:
        # Going forward would change nothing in the picture.
        view.change(lambda camera: zoomed(camera, _ZOOM_RATE ** (thrust[2] * seconds), span))
        thrust, view.pace = thrust * (1, 1, 0), None
    wanted = thrust[0] * camera.axes[0] + thrust[1] * unit(camera.up) - thrust[2] * camera.axes[2]
    view.velocity, travel = eased(view.velocity, wanted, seconds, _FLIGHT_LAG)
    view.pace = pace = view.pace or max(camera.height, _SLOWEST * span)
    low, high = enclosure(state.document.scene.flat())
    if not camera.is_orthographic:
        pace = min(pace, _INDOORS * span + math.dist(camera.eye, np.clip(camera.eye, low, high)))
    step = travel * speed * pace
    if state.is_solid and not camera.is_orthographic and _can_collide(state):
        step = _slid(state, step, _CLEARANCE * pace)
    view.change(lambda camera: righted(shifted(camera, step), up, 1 - math.exp(-seconds / _RIGHTING_LAG)))
    view.roam()


def _slid(state: State, step: Vector, radius: float) -> Vector:
    view, frame = state.view, np.diag([1 / radius] * 3 + [1])
    frame[:3, 3] = -view.camera.eye / radius
    around = collision.Surroundings(state.posed().flat(), frame, np.abs(step) / radius + 3)
    place, normals = around.slid(np.zeros(3), step / radius, np.zeros((1, 3)), 1.0)
    for normal in normals:
        view.velocity = view.velocity - min(0.0, float(view.velocity @ normal)) * normal
    if normals and np.linalg.norm(place) * radius < 0.3 * np.linalg.norm(step):
        state.notices.say(f"{state.bindings.label('ghost')} flies through walls")
    return np.asarray(place * radius)


def _can_collide(state: State) -> bool:
    """Flight does not wait for this: until it is ready, walls are not there."""
    document = state.document
    if not (document.can_collide or state.jobs.busy("load")):
        flat = state.posed().flat()
        state.jobs.start("load", "", partial(collision.prepare, flat), lambda _: setattr(document, "can_collide", True))
    return document.can_collide


def _walk(state: State, thrust: Array, seconds: float) -> None:
    view, walker, flat = state.view, state.view.walker, state.posed().flat()
    if walker is None or view.is_gliding:
        return
    if (move := walker.carried(flat)) is not None:
        view.carry(partial(carried, move=move))
    if not walker.advance(flat, view.camera, thrust, seconds):
        if not walker.return_to_refuge(flat, enclosure(flat).mean(axis=0), state.document.span):
            view.walker = None
        state.notices.say("You fell off the world")
    if (step := walker.eye - view.camera.eye) @ step > (1e-6 * walker.height) ** 2:
        view.carry(lambda camera: shifted(camera, step))
        view.roam()


def toggle_walking(state: State) -> None:
    view, document = state.view, state.document
    if view.walker:
        view.walker = None
        return
    flat, camera, up = state.posed().flat(), freed(view.goal), document.scene.up
    height = state.settings.window.eye_height or _eye_height(document.span, document.scene.metres_per_unit)

    def find() -> tuple[Vector, Vector] | None:
        collision.prepare(flat)
        feet = walking.landing(flat, camera.eye, enclosure(flat).mean(axis=0), up, height, document.span)
        if feet is None:
            return None
        ahead = np.cross(up, camera.moved(camera.eye, camera.target, up).axes[0])
        is_below = np.linalg.norm(np.cross(camera.eye - feet, up)) < height
        return feet, ahead if is_below else walking.open_way(flat, feet + height * up, ahead, up, height)

    def start(found: tuple[Vector, Vector] | None) -> None:
        if found is None:
            state.notices.say("There is nothing here to stand on")
            return
        walker = walking.Walker(found[0], up, height)
        standing = Camera.perspective(walker.eye, walker.eye + 4 * height * found[1], up, _WALKING_FOV)
        view.glide(standing, 1.5 * state.settings.window.glide_seconds)
        view.walker, view.ride, view.playback, document.can_collide = walker, None, None, True
        view.roam()

    state.ask(find, start, "Finding the ground")


def _eye_height(span: float, metres_per_unit: float | None) -> float:
    if metres_per_unit and _WALKABLE_METRES[0] <= span * metres_per_unit <= _WALKABLE_METRES[1]:
        return _EYE_METRES / metres_per_unit
    return span / _EYES_IN_A_SPAN


def jump(state: State) -> None:
    if state.view.walker:
        state.view.walker.jump()


def toggle_ride(state: State) -> None:
    view, document, scene = state.view, state.document, state.posed()
    if view.ride:
        view.ride = None
    elif not document.shows(path := document.selection.current):
        state.notices.say(f"Nothing of {document.selection.name} is showing")
    else:

        def start(close: Camera) -> None:
            view.glide(zoomed(close, 1 / _RIDING_ROOM, document.span), state.settings.window.glide_seconds)
            view.ride, view.ridden = Mount(scene.flat(), document.row, None, scene.up), path

        camera = replace(freed(view.goal), shift=(0.0, 0.0))
        state.ask(partial(fitted, camera, partial(scene.support, path=path), state.size), start)


def toggle_ghost(state: State) -> None:
    state.is_solid ^= True
    state.notices.say("Walls stop your flight" if state.is_solid else "You fly through walls")
