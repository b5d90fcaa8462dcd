"""Run nights on many scopes under Prefect. The flows are lists of these steps."""
