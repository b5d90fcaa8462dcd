"""The model client, which turns prompts into validated answers within a cost limit.

Start at `client.py`. It answers from the cache where it can, and sends the rest through
`sending.py` or `batches.py`, which reserve their cost in `budget.py`.
"""
