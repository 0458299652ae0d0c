"""A language model lists the steps of a transcript."""
