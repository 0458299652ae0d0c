"""The task graph, its file format, and its inference from sequences of steps."""
