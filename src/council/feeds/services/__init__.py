"""One file a service. Each lists its feeds in `FEEDS`, and is found by being here."""
