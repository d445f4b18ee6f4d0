"""Kernels for table models: learning a space, mixing its coordinates, and local linear fits."""
