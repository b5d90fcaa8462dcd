-- Runs and the change log. Times are UTC.

CREATE TABLE runs (
    id VARCHAR PRIMARY KEY,
    started TIMESTAMP NOT NULL,
    engine VARCHAR NOT NULL,
    ended TIMESTAMP,                      -- NULL while it runs, and if it was killed
    outcome VARCHAR,                      -- done, unfinished or failed
    sessions INTEGER NOT NULL DEFAULT 0,  -- that were new
    events INTEGER NOT NULL DEFAULT 0,
    notes INTEGER NOT NULL DEFAULT 0,     -- in the folder at its end
    doubted INTEGER NOT NULL DEFAULT 0,   -- of those, with a pending correction or a flag
    changes INTEGER NOT NULL DEFAULT 0,
    problems INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE changes (
    id VARCHAR NOT NULL,
    number INTEGER NOT NULL,     -- order of proposal
    run VARCHAR NOT NULL,        -- that proposed it
    engine VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    slot VARCHAR NOT NULL,       -- what it is about; a newer proposal there supersedes it
    hold VARCHAR NOT NULL,       -- none, unless-all or always: what keeps a night from applying it
    reason VARCHAR NOT NULL,
    remark VARCHAR NOT NULL,     -- why it is in conflict or superseded
    diff VARCHAR NOT NULL,
    notes JSON NOT NULL,         -- paths
    evidence JSON NOT NULL,      -- [{session, source, quote, time, event, position}]
    revisions JSON NOT NULL,     -- [{path, claim, old, new, verdict, held_from, held_until}]
    edits JSON NOT NULL,
    inverse JSON NOT NULL,       -- the edits that undo it
    proposed_at TIMESTAMP NOT NULL,
    decided_at TIMESTAMP,
    applied_run VARCHAR,         -- the run whose undo reverses it
    applied_order INTEGER,
    forgotten BOOLEAN NOT NULL
);

-- At most one row: the apply or undo under way.
CREATE TABLE journal (entry JSON NOT NULL);
