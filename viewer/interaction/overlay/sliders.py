"""The bars that drag a section's plane and an exploded view."""

from viewer.interaction.cutting import MOST_EXPLODED, plane_of
from viewer.interaction.overlay.kit import WHITE, Kit, stack
from viewer.interaction.overlay.timeline import track
from viewer.interaction.state import State
from viewer.interaction.view_model import Block

_LABEL, _SHORTEST_TRACK = 150, 140


def sliders(kit: Kit, state: State, room: int) -> list[Block]:
    bars = []
    if plane := plane_of(state):
        label = f"Section  {plane.axis + ' = ' if plane.axis else ''}{plane.rounded:.5g}"
        offers = {"section": "next", "flip_section": "flip", "section_at_face": "at a face"}
        bars.append(_bar(kit, state, "section", label, plane.share, offers, room))
    if amount := state.options().explode:
        offers = {"explode": "assemble", "play_explode": "play"}
        bars.append(
            _bar(kit, state, "explode", f"Exploded  {amount:.2f}", min(amount / MOST_EXPLODED, 1), offers, room)
        )
    return bars


def _bar(kit: Kit, state: State, name: str, label: str, share: float, offers: dict[str, str], room: int) -> Block:
    """The label has a width of its own, so that the track holds still. Hints give way until it has room."""
    width = min(kit.x(_LABEL), room * 2 // 5)
    words = kit.text(label if width == kit.x(_LABEL) else label.partition("  ")[2], WHITE, 14, width)
    hints = [kit.hint(state.keys.label(each), text, each) for each, text in offers.items() if state.keys.bindings[each]]
    while (length := room - width - kit.row(hints, 12).width - kit.x(42)) < kit.x(_SHORTEST_TRACK) and hints:
        hints.pop()
    parts = [stack(width, words.height, [(words, 0, 0)]), track(kit, max(length, kit.x(24)), share, name)]
    return kit.card([kit.row([*parts, kit.row(hints, 12)], 10)])
