"""Slow, obvious implementations that every fast path is tested against."""
