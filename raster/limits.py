"""Sizes far above real use. Past one, the answer is an error before anything is allocated."""

NESTING = 1_000
"""Levels in a scene graph."""

EXPANDED_NODES = 5_000_000
"""Nodes in a scene, with a shared node counted each time that it is used."""

EXPANDED_PRIMITIVES = 2_000_000_000
"""Triangles, lines and points in a scene, counted over instances."""

IMAGE_SIDE = 16_384
"""Pixels along one side of a frame or a texture."""

SPAN = 1e38
"""From the eye to the far side of a scene, which must fit the float32 of a depth."""
