"""The models, each behind a small Protocol. Their libraries are imported on first use."""
