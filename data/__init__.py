"""The demo and the accuracy scenarios."""
