"""How much data a comparison needs, from a pilot."""
