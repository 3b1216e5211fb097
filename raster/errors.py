"""What the library raises and warns."""


class FormatError(ValueError):
    """A file cannot be read. The message is one line: the file, the place and the cause."""


class ModelWarning(UserWarning):
    """Part of a model was left out, and the rest shows."""
