"""The Prefect flows. Each is a short list of steps from `consolidation.orchestration`."""
