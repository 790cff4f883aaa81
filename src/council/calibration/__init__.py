"""Learning from outcomes: importing them, comparing with single prompts, and calibrating."""
