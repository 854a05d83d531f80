"""Our own test, on each row's out-of-fold scores. docs/rowwise-cv.md has the method and the evidence."""

MOST_FOLDS, FEWEST_REPEATS = 10, 2  # it was measured within these
