"""Every figure in docs/results.md. Run `python -m benchmarks --help`."""
