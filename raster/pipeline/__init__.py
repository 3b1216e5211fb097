"""The renderer, one folder for each stage. `draw.py` reads as the whole frame."""
