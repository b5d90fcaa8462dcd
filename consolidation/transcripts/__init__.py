"""Read every format into one event model."""
