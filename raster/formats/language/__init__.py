"""The scene language: reading and writing .scene files."""
