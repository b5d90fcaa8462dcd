"""The Prefect flows: `nightly`, `rerun` and `review`. Start with `night.py`, the pipeline."""
