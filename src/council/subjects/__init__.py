"""Subjects: reading them from files, checking them, and wording them for a model."""
