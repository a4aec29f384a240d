-- Numbers for a shard's ids, in the order of their text: all that follows is done on integers.
CREATE TABLE users AS
SELECT user_id, (row_number() OVER (ORDER BY user_id) - 1)::INTEGER AS "user"
FROM (SELECT DISTINCT user_id FROM (FROM train UNION ALL FROM test));

CREATE TABLE tracks AS
SELECT track_id, (row_number() OVER (ORDER BY track_id) - 1)::INTEGER AS track, duration_ms
FROM catalogue;
