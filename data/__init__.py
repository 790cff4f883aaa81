"""The default watchlist, and sample inputs."""
