"""Score files for `calib test`: their layouts, the design that they imply, and the verdict."""
