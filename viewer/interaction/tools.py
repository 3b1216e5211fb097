"""Asking what is under the cursor: to select it, or to explain it."""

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
    from viewer.interaction.ruler import Ruler

    state.ruler = None if state.ruler else Ruler(state)
    state.document.player.paused |= bool(state.ruler)


def next_measure(state: State) -> None:
    if not state.ruler:
        toggle_ruler(state)
    if state.ruler:
        state.ruler.use(state.ruler.next_kind)


def erase_measure(state: State) -> None:
    """The points of one that is under way; or else the last one that was made."""
    from raster.measuring.measurements import Measurement

    marks = state.document.scene.marks
    if state.ruler and state.ruler.snaps:
        state.ruler.use(state.ruler.kind)
    elif made := [mark for mark in marks if isinstance(mark, Measurement)]:
        marks.remove(made[-1])
    else:
        state.notices.say("There is no measurement to erase")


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
