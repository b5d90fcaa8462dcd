-- The wiki's subjects. Without these rows, the pages on disk are taken up again.

CREATE TABLE wiki_subjects (
    path VARCHAR NOT NULL,  -- of its page
    subject JSON NOT NULL   -- its title, overview and related pages, and hashes of its notes
);
