"""Personas that fetch what they need, with tools, before they score."""
