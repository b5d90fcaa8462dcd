"""A scope's DuckDB file, and every query of it. No other package holds SQL.

Start with `migrations/`, which describes each table, and `database`, which opens the file. `rows`
runs a statement. Each other module holds the queries about one subject, as plain functions that
take the open database first.
"""
