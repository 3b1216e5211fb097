"""A program that puts the terminal back if the viewer dies with no chance to: by SIGKILL, or in native code."""

import ast
import os
import sys
import termios

if __name__ == "__main__":
    # The viewer holds the other end of standard input, and kills this if it leaves in good order.
    sys.stdin.buffer.read()
    usual, raw, leaving = ast.literal_eval(sys.argv[1])
    os.write(1, leaving)
    # Unless a shell has already set its own modes.
    if termios.tcgetattr(1) == raw:
        termios.tcsetattr(1, termios.TCSAFLUSH, usual)
