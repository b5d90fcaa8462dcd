"""Notes that an application keeps as rows of a SQLite or PostgreSQL table.

Start with `mirror.py`, which copies the rows into a folder of notes. `rows.py` holds the
SQL. `changes/write_back.py` writes each change to the table before its files.
"""
