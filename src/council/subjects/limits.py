"""The largest input that council reads. Past one of these, it refuses."""

FIELD_CHARACTERS = 5_000_000
ROW_CHARACTERS = 20_000_000
COLUMNS = 20_000
NESTING = 32
WHOLE_FILE_BYTES = 500_000_000
"""For formats that cannot be read as a stream: JSON, a document, and an Office file once unpacked."""
PAGES = 5000
