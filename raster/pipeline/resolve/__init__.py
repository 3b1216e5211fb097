"""From a tile to the frame's arrays."""
