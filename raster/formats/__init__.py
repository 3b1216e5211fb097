"""One reader per format: a `Source` in, a `Scene` out. `loading` picks the reader by the file's suffix."""
