"""Which test to run: from the atlas, or from a simulation on the user's own table."""
