-- What sessions keep rediscovering. Subjects are hashes: their words are read from the events.

-- An event in which a session met an error, searched for a name or was asked a question.
CREATE TABLE occurrences (
    subject VARCHAR NOT NULL,
    session VARCHAR NOT NULL,
    event BIGINT NOT NULL,
    day DATE NOT NULL,
    needed INTEGER NOT NULL  -- the sessions in which a subject of its kind must occur
);

-- The newest event that an engine has considered. With no engine, the newest in `occurrences`.
CREATE TABLE occurrence_marks (engine VARCHAR PRIMARY KEY, mark BIGINT NOT NULL);

-- An engine was asked about a subject when it had occurred in so many sessions, up to this event.
CREATE TABLE subjects_asked (
    subject VARCHAR NOT NULL,
    engine VARCHAR NOT NULL,
    sessions INTEGER NOT NULL,
    mark BIGINT NOT NULL
);
