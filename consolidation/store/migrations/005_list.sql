-- What the injected list is chosen by. No text of any note. Times are UTC.

-- A person's word on a note. It overrides `pinned` in front matter.
CREATE TABLE pins (
    note VARCHAR NOT NULL,
    wordings VARCHAR NOT NULL,  -- hashes of its claims, by which it is found after a move or an edit
    pinned BOOLEAN NOT NULL
);

-- A live session read a note. Reads that transcripts show are in `events`.
CREATE TABLE uses (note VARCHAR NOT NULL, session VARCHAR NOT NULL, time TIMESTAMP NOT NULL);

-- Hashes of the index lines that we worded. They follow their notes; anyone else's are kept.
CREATE TABLE list_lines (digest VARCHAR NOT NULL);
