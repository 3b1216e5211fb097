"""Asking what is under the cursor: to select it, to measure to it, or to explain it."""

import math

from raster.pipeline.picking import Hit
from viewer.interaction.events import Point
from viewer.interaction.state import Inspection, State


def pick(state: State, position: Point) -> None:
    shot = state.shot()

    def select(hits: list[Hit]) -> None:
        paths = [hit.edges for hit in hits]
        state.document.select(state.document.selection.picked(paths))
        state.reporter.picked(hits)

    state.ask(lambda: shot.pick(position), select, "Picking")


def toggle_ruler(state: State) -> None:
    state.ruler = [] if state.ruler is None else None
    state.document.player.paused |= state.ruler is not None


def measure_to(state: State, position: Point) -> None:
    """The first click sets one end, the second gives the distance, and a third starts again."""
    shot = state.shot()

    def mark(hits: list[Hit]) -> None:
        if not hits:
            state.notices.say("Click on the model to measure")
            return
        state.ruler = [*state.ruler, hits[0].position] if state.ruler and len(state.ruler) == 1 else [hits[0].position]
        if len(state.ruler) == 2:
            state.reporter.answer(f"distance {math.dist(*state.ruler):.6g}")

    # The very pixel if it is covered, and else its neighbours, so that corners and single points can be hit.
    state.ask(lambda: shot.pick(position, window=1) or shot.pick(position, window=8), mark, "Measuring")


def inspect(state: State) -> None:
    state.document.player.paused = True
    shot, (x, y) = state.shot(), state.aim
    if state.inspection and state.inspection.position == (x, y):
        state.inspection = None
        return

    def explain() -> str:
        report = shot.having(outputs=("color", "depth", "ids", "triangles")).render().inspect(x, y)
        return f"pixel ({x}, {y}): background" if report is None else str(report)

    def show(text: str) -> None:
        state.inspection = Inspection((x, y), text, shot)
        state.reporter.answer(text)

    state.ask(explain, show, "Inspecting")
