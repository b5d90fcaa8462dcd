-- The project's checkout as evidence.

-- A confirmation whose source is `project` has no session. It names a line of a file at a commit.
ALTER TABLE support ADD COLUMN file VARCHAR DEFAULT '';
ALTER TABLE support ADD COLUMN line INTEGER DEFAULT 0;
ALTER TABLE support ADD COLUMN commit VARCHAR DEFAULT '';

-- What a claim's verdict rests on, beside the events up to its mark in `checks`.
CREATE TABLE verdicts (
    claim VARCHAR NOT NULL,
    engine VARCHAR NOT NULL,
    judge VARCHAR NOT NULL,    -- a hash of the model, and of whether it had a checkout
    state VARCHAR NOT NULL,    -- a hash of the branches at which the observations last stood
    observations VARCHAR NOT NULL   -- JSON: each reference and look-up, with a hash of what it found
);

-- Claims were checked without the sessions that ended before `since` and have events above `mark`.
CREATE TABLE skipped (engine VARCHAR NOT NULL, since DATE NOT NULL, mark BIGINT NOT NULL);

-- A run has a budget only if the user gave one. Version 9 recorded the default too.
UPDATE runs SET budget = NULL WHERE budget = 2000;
