"""Runs a study: fits, truths, blocks of trials and their summary."""
