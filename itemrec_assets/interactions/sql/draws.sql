-- A random draw for each positive of a crowded track. It goes by ids alone, so it is reproducible
-- and a listener who is in the sample tends to stay there as the log grows.
SELECT
    place, track,
    (md5_number(concat_ws('|', $seed, user_id, session, track_id)) >> 64)::UBIGINT AS draw
FROM crowded
