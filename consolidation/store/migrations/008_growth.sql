-- Saving one bookmark rewrites its neighbours, and compressing those cost more than a new session.
ALTER TABLE transcript_files RENAME TO compressed_files;
CREATE TABLE transcript_files (
    path VARCHAR NOT NULL,
    size BIGINT NOT NULL,
    modified BIGINT NOT NULL,
    "offset" BIGINT NOT NULL,
    lines BIGINT NOT NULL,
    seal VARCHAR NOT NULL,
    state BLOB NOT NULL USING COMPRESSION uncompressed,
    elsewhere VARCHAR
);
INSERT INTO transcript_files FROM compressed_files;
DROP TABLE compressed_files;

-- With an index, DuckDB reads one change without unpacking the diffs that are stored beside it.
CREATE INDEX change_numbers ON changes (number);
