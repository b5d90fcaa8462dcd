"""`dream check`: a repository's instruction files against its code, with no set-up."""
