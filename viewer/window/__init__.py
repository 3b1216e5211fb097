"""The pygame front end: events in, and the view-model out."""

import os
import sys

# These are read as pygame is imported or starts.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
if sys.platform not in ("darwin", "win32") and not os.environ.get("WAYLAND_DISPLAY"):
    # Left to itself, SDL tries every driver, some of them noisily, and presents our pixels through OpenGL.
    os.environ.setdefault("SDL_VIDEODRIVER", "x11")
    os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
# Without this Windows stretches the window on a dense screen, and blurs it.
os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")
os.environ.setdefault("SDL_VIDEO_ALLOW_SCREENSAVER", "1")
os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
