"""Domain packs: what a council knows about one field, as YAML and prompts."""
