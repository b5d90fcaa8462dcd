-- The tokens that a night fitted the list to. Decisions on its changes keep to them.
ALTER TABLE runs ADD COLUMN budget INTEGER;
