"""Marks over a picture: text and lines that keep their size while they follow points of the scene.

A mark draws itself on a `Page`, which lays out shapes. `painting` puts those in pixels, or a front end shows them.
"""
