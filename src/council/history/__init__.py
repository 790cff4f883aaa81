"""The history: a journal of finished batches, folded into DuckDB and read through views."""
