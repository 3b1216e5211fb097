"""What the window does, with no pygame: events go in, and state for the overlay and pictures come out."""
