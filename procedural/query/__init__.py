"""Answers to questions about a graph."""
