"""The functions that the command, the flows, the review page and users' programs all call.

`consolidation/__init__.pyi` lists the public ones. Start with `night.py`, which proposes changes,
and `review.py`, which applies, rejects and undoes them. The rest is grouped by its use:

- Reading memory: `notes`, `about` and `search`.
- Looking after scopes: `setup`, `scopes`, `status` and `doctor`.
- `agent/` serves an agent during its session, and `views/` serves the review page.
- `editing/` applies a person's own words, and `forgetting/` erases for good.
"""
