-- One row: the rules by which the stored text was last searched for secrets.
CREATE TABLE redaction (
    rules VARCHAR NOT NULL,      -- a hash of the built-in rules and the scope's own patterns
    purge_due BOOLEAN NOT NULL   -- secrets were masked, and their bytes are still in the files
);
