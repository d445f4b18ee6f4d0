"""A binary heap of integers, smallest first."""

from nearkin.kernels.jit import inline
from nearkin.kernels.pointers import Pointer


@inline
def push(heap: Pointer, size: int, value: int) -> None:
    """Add a value to a heap of `size` others."""
    place = size
    while place and value < heap[(place - 1) >> 1]:
        heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
    heap[place] = value


@inline
def replace_first(heap: Pointer, size: int, value: int) -> None:
    """Drop the smallest, and add `value`."""
    parent, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if value < heap[child]:
            break
        heap[parent], parent, child = heap[child], child, 2 * child + 1
    heap[parent] = value
