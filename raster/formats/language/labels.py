"""The scene language's `label`, read and spelt."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from raster.formats.language.words import Words, spell_name, spell_numbers
from raster.scene.snapshot import Mark

if TYPE_CHECKING:
    from raster.marks.labels import Label


def read_label(words: Words) -> "Label":
    from raster.marks.labels import Label

    text, point = words.name("a label's text"), words.numbers(3, "a label's point")
    color = words.color() if words.is_number() else None
    return Label(text, point, words.name("a node's name") if words.accept("on") else None, color)


def spell_labels(marks: Sequence[Mark]) -> Iterator[str]:
    if not marks:
        return
    from raster.marks.labels import Label

    for mark in marks:
        if isinstance(mark, Label):
            part = mark.anchor.part
            name = part if isinstance(part, str) else part and (part[-1].node if isinstance(part, tuple) else part).name
            color = f"  {spell_numbers(byte / 255 for byte in mark.color)}" if mark.color else ""
            place = f" on {spell_name(name)}" if name else ""
            yield f"label {spell_name(mark.text)} {spell_numbers(mark.anchor.points[0])}{color}{place}"
