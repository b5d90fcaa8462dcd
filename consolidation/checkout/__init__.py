"""A project's committed files and their history, which are only ever read (rule 15)."""
