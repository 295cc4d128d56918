"""Each module registers the rows of one area."""
