"""`dream.toml`, and the scopes that it names.

`settings.py` lists the file's keys beyond those of `options.py`, and `loading.py` turns them into
scopes. `editing.py` and `offers.py` serve `dream init`. `discovery.py` finds what a configured
project has gained since, and `discovered.py` keeps that between commands.
"""

from consolidation.config.loading import FILE_NAME, Config, default_path, load_config

__all__ = ["FILE_NAME", "Config", "default_path", "load_config"]
