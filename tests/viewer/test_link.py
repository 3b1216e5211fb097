import math
from collections import deque

import pytest

from viewer.link import FPS, Link


def simulated(rates, round_trip):
    """For ten seconds at each rate: the frames and bytes a second, and the longest queue, in the last five."""
    link, answers, carried, drawn, results = Link(1e6, round_trip), deque(), 0.0, -1.0, []
    for period, rate in enumerate(rates):
        sizes, queues = [], []
        for now in (10 * period + tick / 500 for tick in range(5000)):
            while answers and answers[0] <= now:
                answers.popleft()
                link.answered(now)
            if now - drawn >= 1 / FPS and not link.wait(now):
                link.sent(size := link.budget(is_moving=True), drawn := now)
                carried = max(carried, now) + size / rate
                answers.append(carried + round_trip)
                if now % 10 >= 5:
                    sizes.append(size)
                    queues.append(carried - now)
        results.append((len(sizes) / 5, sum(sizes) / 5, max(queues)))
    return results


@pytest.mark.parametrize("round_trip", [0.001, 0.2])
def test_the_rate_follows_the_link_down_and_up_and_nothing_queues(round_trip):
    rates = (1e8, 300e3, 40e3, 1e8)
    for rate, (fps, carried, queue) in zip(rates, simulated(rates, round_trip), strict=True):
        assert 0.6 * min(rate, 1e6) < carried < 1.02 * min(rate, 1e6) and queue < 0.3
        assert fps >= {1e8: 30, 300e3: 20, 40e3: 6}[rate]


def test_a_route_that_grows_longer_is_not_taken_for_a_queue():
    link = started(0.01)
    rate = link.rate
    for now, size in enumerate([100] * 5 + [5000]):
        link.sent(size, now)
        link.answered(now + 0.3)
    assert link.rate > rate


def started(round_trip):
    link = Link(1e6, math.inf)
    for now in range(-9, 0):
        link.sent(100, now)
        assert now > -9 or link.wait(now + 0.5) > 0
        link.answered(now + round_trip)
    return link


def test_one_stall_at_the_far_end_costs_half_the_rate_at_most():
    link = started(0.01)
    rate = link.rate
    for number in range(4):
        link.sent(5000, number / FPS)
    for number in range(4):
        link.answered(1 + number / 5)
    assert link.rate == rate / 2


def test_frames_that_are_slow_to_draw_get_more_bytes_but_never_a_long_queue():
    link = started(0.01)
    assert [round(link.budget(True, seconds) / link.rate, 2) for seconds in (0.001, 0.1, 5)] == [0.03, 0.08, 0.1]


def test_nothing_more_goes_to_one_who_does_not_answer_until_the_answer_must_be_lost():
    link = started(0.01)
    link.sent(100, 0)
    assert [link.wait(now) > 0 for now in (0.05, 1, 9, 11)] == [False, True, True, False]
