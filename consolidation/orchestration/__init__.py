"""What the Prefect flows need beside their tasks.

`plans` chooses the scopes, `passes` maps the night over them on the `workers`, `jobs` is one
scope's part, and `outcome` ends the run. `errors` keeps users' text out of Prefect's database.
"""
