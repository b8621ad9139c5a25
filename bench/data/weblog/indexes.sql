-- All that the user adds: the columns that the queries name.
CREATE INDEX ON views USING bitmap (ts, user_id, url, phrase, engine, region, os, width, is_refresh);
VACUUM ANALYZE views;
