"""Asking models: one client for every OpenAI-compatible server, over a self-healing pool."""
