"""What every layer uses: records, settings, errors, storage and progress."""
