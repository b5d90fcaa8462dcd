-- What merging and offline learning remember. Hashes and ids only.

-- The judge has compared a note of this content with every other that it could be merged with.
CREATE TABLE compared (note VARCHAR NOT NULL, judge VARCHAR NOT NULL);

-- The judge decided that two notes of this content stay apart, or its wording was refused.
CREATE TABLE kept_apart (pair VARCHAR NOT NULL, judge VARCHAR NOT NULL);

-- While the merge `change` is applied, the claim `heir` stands for the claim `parent`.
CREATE TABLE merged_claims (change VARCHAR NOT NULL, parent VARCHAR NOT NULL, heir VARCHAR NOT NULL);

-- The user voiced a preference in this event. Like preferences share a `key`.
CREATE TABLE wishes (key VARCHAR NOT NULL, event BIGINT NOT NULL);
