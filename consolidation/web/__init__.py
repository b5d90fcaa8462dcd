"""The review page, which `dream review --web` and `dream serve` open on loopback.

Start with `server`, which puts the application together and guards it. The routes that read are in
`pages`, and those that write are in `forms`. All of them call `consolidation.api`, and fill the
templates through `rendering`.
"""
