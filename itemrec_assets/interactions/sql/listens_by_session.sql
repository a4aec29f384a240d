-- One row per listening session and track. Whether it is a positive still goes by the person.
WITH openings AS (
    SELECT *, coalesce(timestamp - max(ended) OVER earlier > to_seconds($gap_seconds), true) AS opens
    FROM (SELECT *, timestamp + to_milliseconds(coalesce(ms_played, 0)) AS ended FROM judged_events)
    WINDOW earlier AS (
        PARTITION BY user_id ORDER BY timestamp, ended
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
in_sessions AS (
    SELECT *, (count(*) FILTER (opens) OVER (PARTITION BY user_id ORDER BY timestamp))::INTEGER AS session
    FROM openings
)
SELECT
    user_id,
    session,
    track,
    min(e.timestamp) AS timestamp,
    max(e.timestamp) AS last_played,
    count_if(play)::INTEGER AS plays,
    NOT bool_or(heard) AS skipped,
    bool_or(heard AND positive) AS positive
FROM in_sessions AS e
JOIN (SELECT user_id, track, positive FROM listens_by_user) USING (user_id, track)
GROUP BY user_id, session, track
