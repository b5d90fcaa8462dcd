-- What a model found in claims. Hashes and offsets only: the notes and the change log hold the text.

CREATE TABLE triples (
    text VARCHAR NOT NULL,  -- a hash of a claim's words
    spans JSON NOT NULL     -- for each triple, the [start, end] of its subject, relation and value
);

-- Two claims gave different values for one subject and relation, and were put to the model's check.
CREATE TABLE checked_pairs (first VARCHAR NOT NULL, second VARCHAR NOT NULL);  -- as triples.text
