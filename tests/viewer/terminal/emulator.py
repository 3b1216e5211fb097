"""A program on a real pseudo-terminal, with pyte as the terminal. pyte knows no images, so those are decoded here."""

import base64
import contextlib
import fcntl
import io
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import numpy as np
import pyte
from PIL import Image

from raster.output.blocks import CELL_HEIGHT, CELL_WIDTH, GLYPHS

ROOT = Path(__file__).parents[3]
ZOETROPE = [sys.executable, str(ROOT / "main.py")]
CELL = (8, 16)
_NAMED, _PLAIN = {b"[>0q": b"\x1bP>|Some(1)\x1b\\"}, {b"[c": b"\x1b[?62;22c", b"[5n": b"\x1b[0n"}
REPLIES = {
    "silent": {},
    "blocks256": _PLAIN,
    "blocks": _PLAIN | _NAMED,
    "sixel": _PLAIN | _NAMED | {b"[c": b"\x1b[?62;4;22c"},
    "kitty": _PLAIN | _NAMED | {b"_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA": b"\x1b_Gi=1;OK\x1b\\"},
    "iterm2": _PLAIN | {b"[>0q": b"\x1bP>|iTerm2 3.5\x1b\\"},
}
_OURS = re.compile(rb"\x1b(?:([P_\]][^\x1b\x07]*)(?:\x1b\\|\x07)|(\[[?>][\d;$]*[hlpqS]|\[c|\[5n|\[16t))")
_UNFINISHED = re.compile(rb"\x1b(?:[P_\]][^\x1b\x07]*+\x1b?|\[[?>\d;$]*+)?\Z")


def decode_sixel(data):
    width, height = map(int, re.match(rb'P0;1q"1;1;(\d+);(\d+)', data).groups())
    pixels, colors = np.zeros((height + 6, width, 3), np.uint8), {}
    x = y = 0
    for index, color, count, letter in re.findall(rb"#(\d+)(?:;2;(\d+;\d+;\d+))?|(?:!(\d+))?([?-~$-])", data[5:]):
        if color:
            colors[index] = [round(int(part) * 2.55) for part in color.split(b";")]
        elif index:
            current = colors[index]
        elif letter in b"$-":
            x, y = 0, y + 6 * (letter == b"-")
        else:
            start, x = x, x + int(count or 1)
            for bit in range(6):
                if letter[0] - 63 >> bit & 1:
                    pixels[y + bit, start:x] = current
    assert not pixels[height:].any()
    return Image.fromarray(pixels[:height])


class Emulator:
    def __init__(self, kind="blocks", size=(80, 24)):
        self.screen, self.replies = pyte.Screen(*size), REPLIES[kind]
        self.modes, self.images, self.strings = {"7", "25"}, {}, []
        """`images` holds each one's top left pixel and itself, from the bottom up."""
        self._stream, self._held, self._kitty = pyte.ByteStream(self.screen), b"", []

    def feed(self, data):
        """Returns the replies."""
        data, replies = self._held + data, b""
        unfinished = _UNFINISHED.search(data)
        data, self._held = (data[: unfinished.start()], unfinished[0]) if unfinished else (data, b"")
        parts = _OURS.split(data)
        for text, string, control in zip(parts[::3], [*parts[1::3], None], [*parts[2::3], None], strict=True):
            self._stream.feed(text)
            replies += self.replies.get(string or control, b"")
            if string:
                self._string(string)
            elif control and control[-1] in b"hl":
                (self.modes.add if control.endswith(b"h") else self.modes.discard)(mode := control[2:-1].decode())
                self._stream.feed(b"\x1b" + control if mode == "7" else b"\x1b[2J\x1b[H" * (mode == "1049"))
        return replies

    def _string(self, string):
        self.strings.append(string[:12])
        head, _, data = string.partition(b":" if string.startswith(b"]") else b";")
        keys = dict(re.findall(r"(\w+)=([-\w]+)", head[2:].decode()))
        if string.startswith(b"P0;1q"):
            self._place(len(self.strings), decode_sixel(string))
        elif string.startswith(b"]1337"):
            self._place(len(self.strings), _scaled(data, keys["width"], keys["height"]))
        elif string.startswith(b"_G") and keys.get("a") == "d":
            del self.images[keys["i"]]
        elif string.startswith(b"_G") and keys.get("a") != "q":
            assert len(data) <= 4096
            self._kitty.append((keys, data))
            if keys["m"] == "0":
                first, whole, self._kitty = self._kitty[0][0], b"".join(part for _, part in self._kitty), []
                self._place(first.get("i"), _scaled(whole, first["c"], first["r"]))

    def _place(self, name, image):
        self.images[name] = (self.screen.cursor.x * CELL[0], self.screen.cursor.y * CELL[1]), image

    def text(self):
        return "\n".join(self.screen.display)

    def pixels(self):
        """The images, or with none the block characters."""
        columns, rows = self.screen.columns, self.screen.lines
        if self.images:
            whole = Image.new("RGB", (columns * CELL[0], rows * CELL[1]))
            for corner, image in self.images.values():
                whole.paste(image, corner)
            return np.asarray(whole)
        cells = [self.screen.buffer[row][column] for row in range(rows) for column in range(columns)]
        masks = np.array([GLYPHS.get(cell.data, GLYPHS[" "]) for cell in cells])[..., None]
        ink, paper = (np.array([_rgb(getattr(cell, side)) for cell in cells])[:, None] for side in ("fg", "bg"))
        points = np.where(masks, ink, paper).reshape(rows, columns, CELL_HEIGHT, CELL_WIDTH, 3)
        return points.swapaxes(1, 2).reshape(rows * CELL_HEIGHT, -1, 3).astype(np.uint8)


def _rgb(color):
    return list(bytes.fromhex("000000" if color == "default" else color))


def _scaled(data, columns, rows):
    image = Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")
    return image.resize((int(columns) * CELL[0], int(rows) * CELL[1]))


class Program(Emulator):
    def __init__(self, command, folder, kind="blocks", size=(80, 24), **variables):
        super().__init__(kind, size)
        self.master, self.slave = os.openpty()
        self.resize(size)
        self.usual_modes, self.received = termios.tcgetattr(self.slave), 0
        unwanted = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "TMUX", "COLORTERM", "COLUMNS", "LINES")
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment | {"TERM": "xterm-256color", "PYTHONPATH": str(ROOT), "SSH_TTY": "yes"} | variables,
            preexec_fn=lambda: os.login_tty(self.slave),
            pass_fds=[self.slave],
        )

    def resize(self, size):
        self.screen.resize(*size[::-1])
        window = struct.pack("4H", size[1], size[0], size[0] * CELL[0], size[1] * CELL[1])
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, window)

    def type(self, text):
        os.write(self.master, text.encode())

    def mouse(self, *reports):
        """Each is SGR's code, the cell from 0, and M or m."""
        self.type("".join(f"\x1b[<{code};{x + 1};{y + 1}{end}" for code, (x, y), end in reports))

    def pump(self, seconds):
        """Returns whether anything came."""
        if not select.select([self.master], [], [], seconds)[0]:
            return False
        data = os.read(self.master, 1 << 16)
        self.received += len(data)
        os.write(self.master, self.feed(data))
        return True

    def until(self, condition, seconds=120):
        """`condition` is a function, or text that should be on the screen."""
        deadline = time.monotonic() + seconds
        while not (condition() if callable(condition) else condition in self.text()):
            assert time.monotonic() < deadline, f"never saw {condition}:\n{self.text()}"
            self.pump(0.05)
            while self.pump(0) and time.monotonic() < deadline:
                pass

    def is_restored(self):
        return self.modes == {"7", "25"} and termios.tcgetattr(self.slave) == self.usual_modes

    def finish(self):
        self.until(lambda: self.process.poll() is not None)
        while self.pump(0):
            pass
        return self.process.returncode

    def close(self):
        self.process.kill()
        self.process.wait()
        for end in (self.master, self.slave):
            with contextlib.suppress(OSError):
                os.close(end)
