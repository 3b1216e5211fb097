"""The viewer in a notebook's cell: the browser's events in, and the view-model out, over the kernel's own channel."""
