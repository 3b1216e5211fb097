"""Cameras, the transforms that place things, and motions."""
