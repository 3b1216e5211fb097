"""Zoetrope's application: the command line, the window and batch runs."""

__version__ = "0.1.0"
