"""What is worked out once for a mesh or a texture, whatever the camera."""
