"""What every subject shares: records, errors, checks, settings and the scope."""
