"""The stages in order, for each method, and the assembly of their results into a graph."""
