"""Which sources take part."""
