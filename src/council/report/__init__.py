"""The morning report, and the webhook."""
