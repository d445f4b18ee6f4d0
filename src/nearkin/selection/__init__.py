"""Folds, and scores for every k from one search."""
