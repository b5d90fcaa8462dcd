-- A session that holds nothing but harness text is kept, and is not counted.
ALTER TABLE sessions ADD COLUMN harness_only BOOLEAN DEFAULT false;
UPDATE sessions SET harness_only = true
WHERE id NOT IN (SELECT session FROM events WHERE source <> 'injected' OR kind <> 'message');

-- Events with no time of their own. Their `time` is set before that of every dated session.
CREATE TABLE undated (
    event BIGINT NOT NULL,    -- events.id.
    saved TIMESTAMP NOT NULL  -- The latest at which it can have happened: its file's mtime.
);
INSERT INTO undated
SELECT id, make_timestamp(epoch_us(now())) FROM events
WHERE epoch_us(time) > epoch_us(now()) + 86400000000;

-- A hash of the settings by which the stored results of tools got their sources. At most one row.
CREATE TABLE tool_settings (digest VARCHAR NOT NULL);
