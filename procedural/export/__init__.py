"""A graph in forms for people and other programs."""
