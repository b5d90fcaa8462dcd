"""A scope's DuckDB file. All SQL lives here."""
