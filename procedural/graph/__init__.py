"""The task graph, its file format, and what its preconditions mean."""
