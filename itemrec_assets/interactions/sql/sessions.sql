-- One row per event, with the number of its listening session, which ends at a silence.
WITH openings AS (
    SELECT *, coalesce(timestamp - max(ended) OVER earlier > to_seconds($gap_seconds), true) AS opens
    FROM (SELECT *, timestamp + to_milliseconds(coalesce(ms_played, 0)) AS ended FROM judged_events)
    WINDOW earlier AS (
        PARTITION BY "user" ORDER BY timestamp, ended
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT
    * EXCLUDE (opens, ended),
    (count_if(opens) OVER (ORDER BY "user", timestamp))::INTEGER AS listener
FROM openings
