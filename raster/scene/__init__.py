"""Meshes, materials, lights and the graph that holds them: plain data, no files and no pixels."""
