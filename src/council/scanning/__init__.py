"""A scan from input to history. The Python call and the Prefect flow both drive it."""
