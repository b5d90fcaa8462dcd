"""The model client, which turns prompts into validated answers within a cost limit.

Start at `client.py`. It answers from `cache.py` where it can, and sends the rest through
`concurrency.py` or `batches.py`, which reserve their cost in `budget.py`. `providers.py` knows each
provider's models, sizes and prices, and `transports.py` picks the code that talks to it.
"""
