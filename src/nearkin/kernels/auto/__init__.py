"""Kernels for table models: learning a space, placing rows in it, and local linear fits."""
