"""Kernels of the neighbour search. `nearkin.search` describes how they fit together."""
