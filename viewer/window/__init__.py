"""The pygame side of the window: the loop, and everything that is drawn over the picture."""

import os

# These are read as pygame is imported or starts. The second keeps SDL from presenting our pixels through OpenGL.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
if os.name == "posix" and os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
    os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
os.environ.setdefault("SDL_VIDEO_ALLOW_SCREENSAVER", "1")
os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
