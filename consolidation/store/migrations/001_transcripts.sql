-- Transcripts. Times are UTC.

CREATE SEQUENCE event_ids START 1;

CREATE TABLE events (
    id BIGINT NOT NULL,
    session VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    time TIMESTAMP NOT NULL,
    source VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    text VARCHAR NOT NULL,
    tool VARCHAR NOT NULL DEFAULT '',
    call VARCHAR NOT NULL DEFAULT '',
    error BOOLEAN NOT NULL DEFAULT false,
    cwd VARCHAR NOT NULL DEFAULT '',
    branch VARCHAR NOT NULL DEFAULT '',
    rewound BOOLEAN NOT NULL DEFAULT false,
    memory_use VARCHAR NOT NULL DEFAULT '',
    memory_path VARCHAR NOT NULL DEFAULT ''
);

CREATE TABLE sessions (
    id VARCHAR PRIMARY KEY,
    started TIMESTAMP NOT NULL,
    ended TIMESTAMP NOT NULL,
    last_event BIGINT NOT NULL,
    events INTEGER NOT NULL,
    format VARCHAR NOT NULL DEFAULT '',
    path VARCHAR NOT NULL DEFAULT '',
    cwd VARCHAR NOT NULL DEFAULT ''
);
