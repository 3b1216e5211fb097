"""Names from strangers' files: made safe to show, and compared as people would."""

import unicodedata

_LEGACY = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
"""A byte that is not UTF-8 is held as a surrogate. Nearly always it is a letter of Latin-1, as Windows extends it."""
_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000))
"""Control codes, line separators, the marks that reorder a line, and surrogates."""
_SHOWN = {code: " " if chr(code).isspace() else "\ufffd" for code in _CONTROLS} | _LEGACY


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on. Other spaces and joiners stay as they are."""
    return text if text.isprintable() else text.translate(_SHOWN)


def as_letters(text: str) -> str:
    """With the bytes that were not UTF-8 read as Latin-1."""
    return text if text.isascii() else text.translate(_LEGACY)


def folded(name: str) -> str:
    """The same for every letter case and encoding. macOS stores an accent apart from its letter, and so do its ZIPs."""
    return unicodedata.normalize("NFC", as_letters(name)).lower()
