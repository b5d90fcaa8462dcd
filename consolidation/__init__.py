"""Check an AI agent's notes against what really happened. docs/python.md describes this API.

`__init__.pyi` lists the public names. Each is imported on first use, so that the command starts
at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
