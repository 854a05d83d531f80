"""Populations from which data sets are drawn. `calib.make_problem` has them by name."""
