-- One row per track that a split can be asked about. A track known only from later events is left
-- out, so that a growing log does not disturb old splits.
SELECT (row_number() OVER (ORDER BY track_id) - 1)::INTEGER AS track, *
FROM read_parquet($catalogue)
WHERE listed OR track_id IN (SELECT track_id FROM read_parquet($merged))
ORDER BY track_id
