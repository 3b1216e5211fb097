"""Arrays in; image and animation files out."""
