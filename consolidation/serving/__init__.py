"""The processes of `dream serve` and `dream demo`.

`service` starts them, through `children`. `server` is the Prefect server, `runner` picks up the
deployments' runs, and `once` runs the demo's night.
"""
