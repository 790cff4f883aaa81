"""Judging: the gates, the tension pairs, and the judge that reads the panel."""
