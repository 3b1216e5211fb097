"""Finding any action by typing part of its name or of its help."""

from viewer.interaction.events import KeyDown
from viewer.interaction.keymap import MOUSE_ACTIONS, KeyMap
from viewer.interaction.search import STEPS, retyped


class Palette:
    def __init__(self, keys: KeyMap) -> None:
        self.query = ""
        self.help = {
            action: f"{line.section}: {line.text}"
            for line in keys.lines
            for action in line.actions
            if action not in MOUSE_ACTIONS or action == "pick"
        }
        self.matches = list(self.help)
        self.index = 0

    def press(self, event: KeyDown) -> None:
        if event.key in STEPS:
            self.index = (self.index + STEPS[event.key]) % max(1, len(self.matches))
        elif (query := retyped(self.query, event)) != self.query:
            words = query.casefold().replace("_", " ").split()
            found = [
                name for name, text in self.help.items() if all(word in f"{name} {text.lower()}" for word in words)
            ]
            self.query, self.index, self.matches = query, 0, sorted(found, key=lambda name: _rank(name, words))


def _rank(action: str, words: list[str]) -> tuple[bool, ...]:
    """The very name comes first, then names with words that start so, then other names, and last the help."""
    return action.split("_") != words, *(any(f"{gap}{word}" not in f"_{action}" for word in words) for gap in ("_", ""))
