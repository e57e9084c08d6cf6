"""A module for each benchmark. Its `run(options, scratch)` prints its tables, and returns
whether every target was met."""
