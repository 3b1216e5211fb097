"""Zoetrope's application: the command line, the window and batch runs."""
