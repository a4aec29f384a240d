-- One row per user and track: all of the user's events on it, merged (section 2.1).
SELECT
    user_id, 0 AS session, track, timestamp, last_played, plays, skipped,
    repeated OR endorsed.track IS NOT NULL AS positive
FROM (
    SELECT
        user_id,
        track,
        min(timestamp) AS timestamp,
        max(timestamp) AS last_played,
        count_if(play)::INTEGER AS plays,
        NOT bool_or(heard) AS skipped,
        count_if(full_listen) >= $min_full_listens AS repeated
    FROM judged_events
    GROUP BY user_id, track
)
LEFT JOIN endorsed USING (user_id, track)
