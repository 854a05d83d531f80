"""The shipped studies. `calib_experiments.frame` says how one is written, and how to start from a copy."""
