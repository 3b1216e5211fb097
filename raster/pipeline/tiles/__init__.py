"""The image is drawn tile by tile, each on one thread."""
