"""Kernels that seat neighbours, weigh their votes and count them."""
