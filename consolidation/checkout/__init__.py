"""A project's committed files and their history, which are only ever read (rule 15).

Start at `queries.Inspector`, which answers two kinds of query. A reference is a path, name or
version that a claim mentions (`references`, `resolver`). A look-up is a search that a model asks
for (`lookups`). Both read a `files.Checkout`, which joins the scope's `repository.Repository`s.
"""
