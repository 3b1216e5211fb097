"""STEP and IGES, which OpenCASCADE tessellates."""
