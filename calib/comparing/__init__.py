"""Apply a test to two learners on one data set, by the very design that a study calibrates."""
