"""The panel: each persona reads its slice and gives samples, a consensus and findings."""
