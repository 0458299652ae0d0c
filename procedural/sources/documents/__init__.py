"""Word, PDF and HTML files, as text whose headings and lists can still be told."""
