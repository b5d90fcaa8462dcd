"""The engine that needs no model and sends nothing."""
