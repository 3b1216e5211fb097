"""The viewer in a terminal: bytes in as events, and the view-model out as pixels or block characters under text."""
