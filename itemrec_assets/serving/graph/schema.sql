CREATE TABLE entities (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT,
    began TEXT,
    ended TEXT,
    country TEXT,
    sources TEXT NOT NULL,
    began_year INTEGER,
    ended_year INTEGER,
    -- name_key(name). The catalogue's tracks have none: the search index finds those.
    key TEXT
) WITHOUT ROWID;

CREATE TABLE edges (
    subject TEXT NOT NULL,
    relation TEXT NOT NULL,
    object TEXT NOT NULL,
    began TEXT,
    ended TEXT
);

CREATE TABLE unsettled (name TEXT, kind TEXT, problem TEXT, candidates TEXT, in_catalogue INTEGER);

CREATE VIEW tracks AS
SELECT id, substr(id, 7) AS track_id, name AS title, began_year AS year
FROM entities
WHERE id GLOB 'track:*';
