"""From many wordings to one list of key steps."""
