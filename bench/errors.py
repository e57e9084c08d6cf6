class BenchError(Exception):
    """A benchmark cannot run. The message is meant for the user."""
