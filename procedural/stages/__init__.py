"""The stages that turn sources into a graph. They know nothing of files, Ray or the preset."""
