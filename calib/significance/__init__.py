"""The significance tests, each written once in NumPy over a batch. Importing them loads no Numba."""
