"""Shadows, ambient occlusion, the floor and the halo."""
