"""Notes that an application keeps as rows of a SQLite or PostgreSQL table."""
