"""The pygame side of the window: the loop, and everything that is drawn over the picture."""
