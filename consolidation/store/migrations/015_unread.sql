-- What ingest could not read of a transcript. A row stays until the file is mended.
CREATE TABLE unread (
    path VARCHAR NOT NULL,
    message VARCHAR NOT NULL,
    size BIGINT NOT NULL,       -- Of the file, when it was read.
    seal VARCHAR NOT NULL,      -- A hash that shows whether those bytes were rewritten.
    resumable BOOLEAN NOT NULL  -- If the file grows, those bytes are not read again.
);
