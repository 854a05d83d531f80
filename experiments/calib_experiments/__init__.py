"""Shipped studies: one folder each, built on the public names of `calib`."""
