"""Kernels: Python that numba compiles once to machine code, which later runs load without importing numba."""
