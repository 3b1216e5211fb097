"""The renderer, one file per stage. `renderer.py` reads as the whole frame."""
