"""Friedman's test over data sets."""

from calib.significance.ranks import friedman as friedman
