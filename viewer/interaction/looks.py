"""Actions that change a render option."""

import os
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path

from raster.options import EXPOSURES, Options
from viewer.interaction.state import State

ENVIRONMENT_SUFFIXES = (".hdr", ".exr")

_OPTIONS = {option.name: option for option in fields(Options)}
_LABELS = {"ao": "Ambient occlusion"}
_CHOICES: dict[object, str] = {None: "as the materials ask", "unlit": "unlit (base colour)", "uv": "uv (checker)"}
_STOP, _TURN = 0.5, 15


def _set(state: State, name: str, value: object, shown: str) -> None:
    state.looks[name] = value
    state.notices.say(f"{_LABELS.get(name, name.replace('_', ' ').capitalize())}{shown}")


def _after(current: object, choices: Sequence[object], by: int = 1) -> object:
    choices = list(dict.fromkeys(choices))
    return choices[(choices.index(current) + by) % len(choices) if current in choices else 0]


def _switch(state: State, name: str) -> None:
    on = not getattr(state.options(), name)
    _set(state, name, on, " on" if on else " off")


def _step_choice(state: State, name: str, by: int) -> None:
    option = _OPTIONS[name]
    choice = _after(getattr(state.options(), name), [option.default, *option.metadata["metavar"].split("|")], by)
    _set(state, name, choice, f": {_CHOICES.get(choice, choice)}")


def _own(state: State) -> Options:
    """As they are before any key."""
    return Options(**state.settings.options(state.document.scene.look))


def _next_background(state: State) -> None:
    choices = [_own(state).background, *state.settings.window.backgrounds]
    state.looks["background"] = _after(state.options().background, choices)


def _expose(state: State, by: float) -> None:
    stops = min(max(state.options().exposure + by, EXPOSURES[0]), EXPOSURES[1])
    _set(state, "exposure", stops, f": {stops:+g} stops")


def _turn_environment(state: State, by: float) -> None:
    degrees = (state.options().environment_rotation + by) % 360
    _set(state, "environment_rotation", degrees, f": {degrees:g}°")


def _use_environment(state: State, name: object) -> None:
    _set(state, "environment", name, f": {os.path.basename(str(name or 'as the materials ask'))}")


def _next_environment(state: State) -> None:
    choices = [None, "studio", _own(state).environment, *state.environments]
    _use_environment(state, _after(state.options().environment, choices))


def _switch_refining(state: State) -> None:
    state.painter.refines ^= True
    state.painter.redraw()
    state.notices.say(f"Refining {'on' if state.painter.refines else 'off'}")


def light_with(state: State, file: Path) -> None:
    """A file that cannot be read leaves the light as it was."""
    name = str(file.absolute())

    def read() -> None:
        from raster.pipeline.light.environment import environment_named

        environment_named(name)

    def use(_: None) -> None:
        state.environments.append(name)
        _use_environment(state, name)
        if not state.options().skybox:
            state.notices.say(f"Lit by {file.name}  ·  {state.bindings.label('skybox')} shows it")

    state.jobs.start("load", f"Loading {file.name}", read, use)


LOOK_ACTIONS: dict[str, Callable[[State], object]] = {
    **{
        name: partial(_switch, name=name)
        for name, option in _OPTIONS.items()
        if option.type is bool and name != "draft"
    },
    "next_shading": partial(_step_choice, name="shading", by=1),
    "previous_shading": partial(_step_choice, name="shading", by=-1),
    "next_tone_map": partial(_step_choice, name="tone_map", by=1),
    "next_background": _next_background,
    "next_environment": _next_environment,
    "refining": _switch_refining,
    "darker": partial(_expose, by=-_STOP),
    "brighter": partial(_expose, by=_STOP),
    "turn_environment": partial(_turn_environment, by=_TURN),
}
