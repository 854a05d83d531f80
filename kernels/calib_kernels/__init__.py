"""Jitted loops on plain arrays. This package imports NumPy and Numba only."""
