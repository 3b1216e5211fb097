"""Scan conversion: which primitive is nearest at each sample of a tile."""
