-- What is known of the notes. The files hold their text; these tables hold none of it.

CREATE TABLE claims (
    key VARCHAR NOT NULL,        -- a hash of the file, the headings and the words
    wording VARCHAR NOT NULL,    -- a hash of the words alone, which follows them when they move
    path VARCHAR NOT NULL,
    dated TIMESTAMP NOT NULL,    -- fixed at first sight
    basis VARCHAR NOT NULL,      -- front-matter, transcript, git, name, evidence or mtime
    origin VARCHAR NOT NULL,     -- the session that wrote it, where known
    present BOOLEAN NOT NULL
);

-- The engine has judged the claim against every event up to the id `mark`.
CREATE TABLE checks (claim VARCHAR NOT NULL, engine VARCHAR NOT NULL, mark BIGINT NOT NULL);

-- A session confirmed a claim.
CREATE TABLE support (
    claim VARCHAR NOT NULL,
    session VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    time TIMESTAMP NOT NULL,
    event BIGINT NOT NULL,
    quote VARCHAR NOT NULL
);

-- The engine has read the session up to the event id `mark`.
CREATE TABLE lessons (
    session VARCHAR NOT NULL,
    engine VARCHAR NOT NULL,
    mark BIGINT NOT NULL,
    summary VARCHAR NOT NULL
);

-- Reading the session up to `mark` showed that it bears on the note.
CREATE TABLE ties (note VARCHAR NOT NULL, session VARCHAR NOT NULL, mark BIGINT NOT NULL);

-- Titles, overviews and index lines that a model worded. `text` is empty if it was refused.
CREATE TABLE wordings (key VARCHAR PRIMARY KEY, text VARCHAR NOT NULL);

-- Proposals of an engine that failed the evidence checks, and so changed nothing.
CREATE TABLE refusals (
    run VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    cause VARCHAR NOT NULL,
    proposal VARCHAR NOT NULL
);
