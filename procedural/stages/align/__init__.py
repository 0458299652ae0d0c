"""Where each source speaks of each key step."""
