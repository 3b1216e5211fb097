import threading

import numpy as np
import pytest

from viewer.interaction import painter
from viewer.interaction.quality import Quality
from viewer.interaction.shot import Shot


def levels(costs, quality=None):
    """The levels of 60 frames, where a frame at each level takes this many milliseconds."""
    quality, seen = quality or Quality(50), []
    for _ in range(60):
        seen.append(quality.level)
        quality.note(costs[quality.level] / 1000)
    return seen


@pytest.mark.parametrize(
    ("costs", "settled"),
    [
        ((15, 11, 8, 4, 2, 1, 1), 0),
        ((26, 19, 10, 5, 3, 2, 1), 1),
        ((32, 25, 10, 5, 3, 2, 1), 2),
        ((90, 65, 31, 15, 9, 4, 2), 2),
        ((200, 140, 60, 28, 16, 8, 5), 3),
        ((400, 280, 120, 56, 32, 16, 10), 4),
        ((9000, 6500, 3000, 1400, 800, 400, 250), 6),
        ((90, 70, 61, 60, 59, 59, 59), 2),
    ],
)
def test_detail_goes_only_as_far_as_it_must_and_as_it_helps(costs, settled):
    assert set(levels(costs)[-25:]) == {settled}


def test_two_samples_are_passed_over_if_they_cannot_be_enough_and_held_for_longer_in_a_clip():
    costs = (40, 30, 15, 7, 4, 2, 1)
    assert set(levels(costs)) == {0, 2} and set(levels(costs, Quality(50, 30))) == {0, 1}


def test_detail_returns_when_frames_get_quick():
    quality = Quality(50)
    levels((200, 140, 60, 28, 16, 8, 5), quality)
    assert levels((10, 7, 3, 1.4, 0.8, 0.4, 0.25), quality)[-1] == 0


def test_one_slow_frame_changes_nothing():
    quality = Quality(50)
    quality.note(5)
    assert set(levels((10, 5), quality)) == {0}


@pytest.mark.parametrize(("level", "size"), [(1, (300, 300)), (2, (300, 300)), (4, (150, 150))])
def test_a_slow_view_is_rough_while_it_moves_and_refined_at_rest(cubes, monkeypatch, level, size):
    full = cubes.picture()
    monkeypatch.setattr(Quality, "note", lambda *_: None)
    cubes.state.painter._qualities[0].level = level
    cubes.drag((100, 100), (30, 0), release=False)
    cubes.wait(0.05)
    cubes.press("esc")
    cubes.wait(0.05)
    rough = cubes.state.painter.picture.frame
    assert rough.size == size
    assert len(np.unique(rough.color.reshape(-1, 4), axis=0)) < len(np.unique(full.reshape(-1, 4), axis=0))
    assert np.array_equal(cubes.picture(), full)


def test_the_view_goes_on_moving_while_a_lower_level_compiles(cubes, monkeypatch):
    gate, render, shown = threading.Event(), Shot.render, set()

    def compiles_for_one_sample(shot, out=None):
        assert shot.options.samples > 1 or gate.wait(5)
        return render(shot, out)

    cubes.press("o")
    monkeypatch.setattr(Shot, "render", compiles_for_one_sample)
    cubes.state.painter._qualities[0].level = 2
    try:
        while len(shown) < 4:
            cubes.now += 0.01
            cubes.tick()
            shown.add(cubes.state.painter.picture)
    finally:
        gate.set()
    assert not any(picture.is_rough for picture in shown)
    cubes.wait(0.1)
    assert cubes.state.painter.picture.is_rough


def test_nothing_is_drawn_at_rest(cubes):
    cubes.wait(2, 0.5)
    picture = cubes.state.painter.picture
    cubes.wait(5, 0.5)
    assert cubes.state.painter.picture is picture


def test_a_frame_starts_before_the_last_has_finished_and_is_never_covered_by_it(cubes, monkeypatch):
    monkeypatch.setattr(painter, "core_count", lambda: 2)
    gate, render, shots = threading.Event(), Shot.render, []

    def first_is_slow(shot, out=None):
        shots.append(shot)
        assert shot is not shots[0] or gate.wait(30)
        return render(shot, out)

    cubes.picture()
    cubes.press("o")
    cubes.wait(0.1)
    monkeypatch.setattr(Shot, "render", first_is_slow)
    before = cubes.state.painter.picture
    try:
        while cubes.state.painter.picture is before:
            cubes.now += 0.01
            cubes.tick()
    finally:
        gate.set()
    cubes.settle()
    assert len(shots) > 1 and cubes.state.painter.picture.shot.viewpoint == shots[-1].viewpoint != shots[0].viewpoint
