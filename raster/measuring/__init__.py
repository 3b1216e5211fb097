"""Distances, diameters, angles and wall thicknesses, between points that snap to a model's features."""
