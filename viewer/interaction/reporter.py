"""Where a session's words go, besides its own overlay. A front end that has no console overrides these."""

from raster.pipeline.picking import Hit
from viewer.commands import console
from viewer.interaction.selection import path_text


class Reporter:
    def answer(self, text: str) -> None:
        """What the user asked for, and may want to copy: a path, a distance, a command."""
        print("\n".join(map(console.printable, text.split("\n"))), flush=True)

    def say(self, text: str) -> None:
        """A remark or an error. It may come from any thread."""
        console.say(text)

    def picked(self, hits: list[Hit]) -> None:
        """Everything under a pick, nearest first. The selection has already changed."""
        for hit in hits:
            self.answer(console.printable(path_text(hit.edges)))
