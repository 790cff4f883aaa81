"""The packs that come with council: one folder each, with no logic."""
