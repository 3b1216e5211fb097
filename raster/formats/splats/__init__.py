"""Gaussian splats, in the files of their trainers and viewers."""
