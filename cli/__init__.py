"""Commands and terminal output. Each command imports what it needs only when it runs."""
