"""A plane through the scene: what is beyond it is not drawn, and the solids that it cuts are capped."""
