"""Live data on crypto assets: the services, and one night's pull from them."""
