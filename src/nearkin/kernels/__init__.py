"""The only Numba in nearkin: arrays in, arrays out."""
