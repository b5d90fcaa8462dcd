"""The library API, which the command line, the flows and the servers share."""
