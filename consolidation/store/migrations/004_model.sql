-- What was asked of models. Times are UTC, by the wall clock.

-- Answers that were paid for, so that a rerun pays nothing. No prompt is stored.
CREATE TABLE model_answers (
    key VARCHAR PRIMARY KEY,  -- a hash of the model, the prompt and the answer's schema
    text VARCHAR NOT NULL,    -- the answer, as JSON
    fault VARCHAR NOT NULL,   -- why a batch gave no usable answer, until a run has reported it
    kept TIMESTAMP NOT NULL
);

-- What each run used of each model. A batch counts for the run that submitted it.
CREATE TABLE model_usage (
    run VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    calls INTEGER NOT NULL,         -- requests sent, failed ones and retries included
    input_tokens BIGINT NOT NULL,   -- cached tokens included
    output_tokens BIGINT NOT NULL,  -- thinking included
    cost DOUBLE NOT NULL,           -- dollars
    PRIMARY KEY (run, model)
);

-- Message Batches whose results are still to be collected.
CREATE TABLE model_batches (
    token VARCHAR PRIMARY KEY,  -- our name for it, which starts each of its custom ids
    id VARCHAR NOT NULL,        -- the API's name for it; empty until the API has confirmed it
    run VARCHAR NOT NULL,       -- the run that submitted it
    purse VARCHAR NOT NULL,     -- the ledger in which its cost is reserved
    created TIMESTAMP NOT NULL,
    models VARCHAR NOT NULL,    -- a JSON object: the model for each request's key
    wanted BOOLEAN NOT NULL     -- false after a forget: its answers are then thrown away
);

-- Reading a session, the model found that this event bears on this note.
CREATE TABLE model_leads (note VARCHAR NOT NULL, event BIGINT NOT NULL);
