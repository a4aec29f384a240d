-- The listens as they are stored. Tied times break by track, so the order of events never matters.
SELECT
    user_id, session, track::VARCHAR AS track_id,
    timestamp, last_played, plays, skipped, positive
FROM (FROM listens ORDER BY user_id, session, timestamp, track)
