-- Transcripts. Times are UTC.

CREATE SEQUENCE event_ids START 1;

-- Messages, tool calls and tool results, with their secrets redacted.
CREATE TABLE events (
    id BIGINT NOT NULL,                      -- Rises in the order of ingest, and is never reused.
    session VARCHAR NOT NULL,                -- A subagent's events carry its parent's session.
    position INTEGER NOT NULL,               -- Counts the session's events from 0.
    time TIMESTAMP NOT NULL,                 -- For a format without times, the file's mtime.
    source VARCHAR NOT NULL,                 -- user, tool, assistant, external or injected.
    kind VARCHAR NOT NULL,                   -- message, call or result.
    text VARCHAR NOT NULL,                   -- The words, the call's arguments or the output.
    tool VARCHAR NOT NULL DEFAULT '',        -- The tool's name, on a call and its result.
    call VARCHAR NOT NULL DEFAULT '',        -- On a result, the start of its call's text.
    error BOOLEAN NOT NULL DEFAULT false,    -- The result reports a failure.
    cwd VARCHAR NOT NULL DEFAULT '',         -- The agent's working directory.
    branch VARCHAR NOT NULL DEFAULT '',      -- The git branch.
    rewound BOOLEAN NOT NULL DEFAULT false,  -- The turn was taken back, and is no evidence.
    memory_use VARCHAR NOT NULL DEFAULT '',  -- `read` or `write`, where memory is touched.
    memory_path VARCHAR NOT NULL DEFAULT ''  -- The memory file, as the agent spelled it.
);

-- Conversations that have at least one event.
CREATE TABLE sessions (
    id VARCHAR PRIMARY KEY,                  -- The host's id, or else the file's name.
    started TIMESTAMP NOT NULL,
    ended TIMESTAMP NOT NULL,
    last_event BIGINT NOT NULL,              -- The highest id among its events.
    events INTEGER NOT NULL,                 -- How many it has.
    format VARCHAR NOT NULL DEFAULT '',
    path VARCHAR NOT NULL DEFAULT '',        -- The file that it was first read from.
    cwd VARCHAR NOT NULL DEFAULT '',         -- Its first working directory.
    next_position INTEGER NOT NULL DEFAULT 0
);

-- How far each file has been read.
CREATE TABLE transcript_files (
    path VARCHAR NOT NULL,
    size BIGINT NOT NULL,      -- With `modified`, tells whether the file has changed.
    modified BIGINT NOT NULL,  -- Nanoseconds since 1970.
    "offset" BIGINT NOT NULL,  -- The byte at which to go on. 0 if the file is read whole each time.
    lines BIGINT NOT NULL,     -- The lines before that byte.
    seal VARCHAR NOT NULL,     -- A hash that shows whether the part before it was rewritten.
    state BLOB NOT NULL,       -- The reader's ids and hashes at that byte. No text of any event.
    elsewhere VARCHAR          -- Where it began, if it was left unread as another project's.
);

-- Hashes of every event ever read. They outlive the events, so what is deleted does not come back.
CREATE TABLE event_keys (
    key BIGINT NOT NULL,      -- Equal in every copy of the event.
    echo BIGINT NOT NULL,     -- Equal also in a replay under another session or time.
    session BIGINT NOT NULL,  -- A hash of the session's id.
    event BIGINT,             -- events.id. NULL if the event was never stored.
    tip BOOLEAN NOT NULL      -- A conversation with no id once ended here, and may go on.
);

-- What must never be stored again. Hashes only.
CREATE TABLE forgotten (
    kind VARCHAR NOT NULL,    -- `session` or `text`.
    digest VARCHAR NOT NULL,
    length INTEGER NOT NULL   -- Of a text, in characters, after folding case and white space.
);
