"""Many models to many pictures, on worker processes or a cluster."""
