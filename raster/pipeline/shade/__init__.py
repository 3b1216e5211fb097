"""From the primitives that are visible in a tile to their colours."""
