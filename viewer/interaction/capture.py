"""Taking the view away: as a screenshot, a GIF or a command. None shows the halo or the overlay."""

from copy import copy
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from raster.options import Size
from raster.output.atomic import fresh_name
from raster.output.stills import save_image
from viewer.interaction.painter import Picture
from viewer.interaction.player import Player
from viewer.interaction.shot import Shot
from viewer.interaction.state import State, Take
from viewer.interaction.view import Playback

_LONGEST_FLIGHT = 300
"""Seconds, after which a recording that was forgotten ends by itself."""
_PALETTE_SHOTS = 9


def screenshot(state: State) -> None:
    """As far refined as the view is."""
    shot, stem, shown = _plain_shot(state, state.size), state.document.request.stem, _refined_picture(state)
    pixels = shown.frame.color.copy() if shown and not (shown.shot.halo or shot.is_marked) else None

    def write() -> Path:
        color = shot.having(refine=shown.passes if shown else 0).render().color if pixels is None else pixels
        save_image(target := fresh_name(stem, ".png"), color)
        return target

    state.jobs.start("write", "Saving a screenshot", write, state.report_saved)


def print_command(state: State) -> None:
    from viewer.commands.command_line import command_line

    document, request = state.document, state.document.request
    if not request.files:
        raise ValueError("this scene came from no file, so no command can draw it")
    scene = copy(document.scene)
    # Whatever the user's settings decide is spelt out, so that the command holds both with them and without.
    scene.look = dict.fromkeys(state.settings.render) | scene.look
    moment = document.player.moment and (document.player.index, document.player.moment[1])
    options = state.options()
    if _refined_picture(state):
        options = replace(options, refine=options.refine or state.settings.window.refine_passes)
    command = command_line(request.files, scene, state.camera, options, opener=request.opener, moment=moment)
    state.reporter.answer(command)
    if document.history.unsaved:
        save = state.keys.label("save")
        state.notices.say(f"Printed this view's command. It shows your edits only if you {save} first", "warning")
    else:
        state.notices.say("Printed this view's command in the terminal")


def record(state: State) -> None:
    """One whole loop of the playing motion; or else whatever the user does, until this is called again."""
    if state.take:
        end_flight(state)
        return
    settings, playback = state.settings.window, state.view.playback
    take = Take(state.notices.now, _fitted(state.size, settings.gif_size))
    if playback:
        take.shots = _loop(_plain_shot(state, take.size), playback, state.document.player, settings.gif_fps)
        _write(state, take)
    else:
        state.take = take
        film(state, take)


def _loop(shot: Shot, playback: Playback, player: Player, fps: float) -> list[Shot]:
    """A playing clip keeps its speed, so the motion's time is stretched to a whole number of the clip's loops."""
    seconds, period = playback.seconds, player.length / player.speed
    if player.is_playing:
        seconds = min(max(1, round(seconds / period)) * period, _LONGEST_FLIGHT)
    count, player, shots = max(1, round(seconds * fps)), replace(player), []
    for step in range(count):
        shots.append(playback.posed(replace(shot, moment=player.moment), step / count))
        player.advance(seconds / count)
    return shots


def film(state: State, take: Take) -> None:
    """Notes the view for each frame of a free flight that has come due. Drawing them waits, so flight stays smooth."""
    elapsed = min(state.notices.now - take.began, _LONGEST_FLIGHT)
    if due := int(elapsed * state.settings.window.gif_fps) + 1 - len(take.shots):
        shot = _plain_shot(state, take.size)
        last = take.shots[-1] if take.shots else shot
        take.shots += [last if shot.same_picture(last) else shot] * due
    if elapsed >= _LONGEST_FLIGHT:
        end_flight(state)


def end_flight(state: State) -> None:
    if take := state.take:
        state.take = None
        _write(state, take)


def _write(state: State, take: Take) -> None:
    stem, fps = state.document.request.stem, state.settings.window.gif_fps

    def done(outcome: Path | Exception) -> None:
        state.writing.remove(take)
        if isinstance(outcome, Exception):
            state.complain(outcome)
        else:
            state.report_saved(outcome)

    state.writing.append(take)
    state.jobs.start("write", "Writing the GIF", lambda: _encode(take, fresh_name(stem, ".gif"), fps), done, done)


def _encode(take: Take, target: Path, fps: float) -> Path:
    from raster.output.animation import open_animation

    runs = [(shot, len(list(same))) for shot, same in groupby(take.shots)]
    previews = (shot.render().color for shot, _ in runs[:: -(-len(runs) // _PALETTE_SHOTS)])
    frame = None
    with open_animation(target, fps, previews) as animation:
        for shot, periods in runs:
            if take.abandoned:
                raise InterruptedError("the recording was abandoned")
            frame = shot.render(frame)
            animation.add(frame.color, periods)
            take.written += periods
    return target


def _refined_picture(state: State) -> Picture | None:
    picture = state.painter.picture
    return picture if picture and picture.passes and picture.shot.same_picture(state.shot()) else None


def _plain_shot(state: State, size: Size) -> Shot:
    return replace(state.shot(), halo=None).having(size=size)


def _fitted(size: Size, within: Size) -> Size:
    shrink = min(1.0, within[0] / size[0], within[1] / size[1])
    return max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))
