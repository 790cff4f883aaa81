"""Prefect tasks: thin, named, and retried. They pass ids; the scan holds the data."""
