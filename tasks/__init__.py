"""Prefect tasks: a name, and retries, around each of the pipeline's steps."""
