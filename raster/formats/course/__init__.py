"""The formats of the classroom handouts."""
