"""Limits on what a small file may unpack to. They are far above real use, and checked before allocating."""

UNPACKED_BYTES = 4 << 30
"""Everything that one model unpacks: archive members, decoded buffers and arrays, and the pixels of its textures."""

RATIO = 200
RATIO_FROM = 256 << 20
"""Past RATIO_FROM bytes, geometry may unpack to RATIO times the bytes read."""

NODE_BYTES = 500
"""What a node counts as, where a few bytes can ask for many."""

LARGEST_NUMBER = 1e36
"""In a coordinate or a transform. Framed from some way off, the scene is still within `limits.SPAN`."""


class LimitError(ValueError):
    """Refuses the whole model, where another fault in a texture would only leave that texture out."""


class Budget:
    def __init__(self, packed: int) -> None:
        self.packed = packed
        """The bytes read from the model and its side files."""
        self._geometry = 0
        self._pixels = 0

    def spend(self, size: int, what: str, pixels: bool = False) -> None:
        """Counts `size` bytes. No ratio holds for pixels, since a flat image packs a thousandfold."""
        if size < 0:
            raise ValueError(f"{what} has a negative size")
        if pixels:
            self._pixels += size
        else:
            self._geometry += size
        total = self._geometry + self._pixels
        if total > UNPACKED_BYTES:
            raise LimitError(f"with {what}, the model unpacks to {total:,} bytes, past the limit of {UNPACKED_BYTES:,}")
        if self._geometry > max(RATIO_FROM, RATIO * self.packed):
            raise LimitError(
                f"with {what}, {self.packed:,} bytes unpack to {self._geometry:,}, past the limit of {RATIO} times"
            )
