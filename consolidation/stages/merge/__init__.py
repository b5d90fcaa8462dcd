"""Join notes that say the same thing."""
