-- Track ids as an enum, which groups and sorts as a small integer, in the order of its text.
CREATE TYPE track_code AS ENUM (SELECT track_id FROM catalogue ORDER BY track_id);
CREATE TABLE tracks AS SELECT track_id, track_id::track_code AS track, duration_ms FROM catalogue;
