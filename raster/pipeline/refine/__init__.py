"""Refinement: many passes of the rasterizer, averaged, with the light from a few more directions known in each."""
