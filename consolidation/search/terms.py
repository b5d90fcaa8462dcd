"""The text field of the search indexes, and how to query it."""

from tantivy import Query, Schema

from consolidation.text.keywords import Unit

FIELD = "text"
TOKENIZER = "stems"


def holding(schema: Schema, unit: Unit) -> Query:
    """Return a query for the documents that hold these terms side by side."""
    if len(unit) > 1:
        return Query.phrase_query(schema, FIELD, list(unit))
    return Query.term_query(schema, FIELD, unit[0], "freq") if unit else Query.empty_query()
