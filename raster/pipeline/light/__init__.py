"""Lamps and environments, in the form that shading reads."""
