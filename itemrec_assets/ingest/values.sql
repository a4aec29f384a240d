-- How the text of a cell becomes a value. Each macro gives NULL for what it cannot read.
-- The common spelling is tried first, because CASE and coalesce skip the rest for such rows.

CREATE OR REPLACE MACRO cell(x) AS CASE
    WHEN x BETWEEN '!' AND '~' AND NOT suffix(x, ' ') AND NOT suffix(x, chr(160)) THEN x
    WHEN x IS NOT NULL THEN nullif(trim(x), '')
END;

CREATE OR REPLACE MACRO key(x) AS regexp_replace(lower(x), '[\s_()-]+', '', 'g');

CREATE OR REPLACE MACRO is_blank(x) AS
    coalesce(lower(x) IN ('na', 'n/a', '#n/a', 'nan', 'null', 'none', '\n', '-', 'unknown'), true);

CREATE OR REPLACE MACRO flag(x) AS
    NOT (is_blank(x) OR lower(x) IN ('false', 'f', 'no', 'n', '0', '0.0'));

-- Names and identity

CREATE OR REPLACE MACRO tidy(x) AS CASE
    WHEN regexp_full_match(x, '[!-~]+( [!-~]+)*') THEN x
    ELSE nullif(trim(regexp_replace(nfc_normalize(x), '[\pZ\p{Cc}]+', ' ', 'g')), '')
END;

CREATE OR REPLACE MACRO fold(x) AS translate(lower(tidy(x)), '‘’“”–—‐ς', '''''""---σ');

CREATE OR REPLACE MACRO name_id(artist, title) AS
    'name:' || left(md5(fold(artist) || chr(31) || fold(title)), 20);

-- Not hash(), which may change with DuckDB's version, while these digests are kept
CREATE OR REPLACE MACRO sealed(user_id, a, b) AS
    unhex(left(sha256(user_id || chr(31) || a || chr(31) || b), 32));

CREATE OR REPLACE MACRO tidy_all(items) AS
    list_filter(list_transform(items, lambda item: tidy(item)), lambda item: item IS NOT NULL);

-- A list as JSON or Python prints one
CREATE OR REPLACE MACRO as_list(x) AS CASE
    WHEN x = '[]' THEN []::VARCHAR[]
    WHEN x LIKE '[%]' AND json_valid(x) THEN json_extract_string(x, '$[*]')
    WHEN x LIKE '[''%]' OR x LIKE '["%]' THEN try_cast(x AS VARCHAR[])
END;

CREATE OR REPLACE MACRO items(x, separators) AS
    tidy_all(coalesce(as_list(x), regexp_split_to_array(x, separators), []));

-- Never at "&", ",", "/", "and" or "x", which are part of so many names
CREATE OR REPLACE MACRO creators_in(credit) AS CASE
    WHEN regexp_matches(credit, '&#?\w+;') THEN [credit]
    ELSE items(
        regexp_replace(credit, '(?i) [(\[](?:feat\.?|ft\.?|featuring) ([^)\]]+)[)\]]', ';\1'),
        '(?i);|\|| (feat\.|ft\.|featuring) '
    )
END;

-- Numbers

CREATE OR REPLACE MACRO finite(x) AS CASE WHEN abs(x) < 1e30 THEN x END;

-- Spreadsheets also write -5 with a typeset minus, as (5), or as 5-
CREATE OR REPLACE MACRO signed(x) AS regexp_replace(x, '^(?:−(.+)|\((.+)\)|(.+)-)$', '-\1\2\3');

CREATE OR REPLACE MACRO grouped_by_commas(x) AS
    CASE WHEN regexp_full_match(x, '-?([1-9]\d{0,2}([,''\pZ]\d{3})+|\d*)(\.\d+)?')
    THEN try_cast(regexp_replace(x, '[,''\pZ]', '', 'g') AS DOUBLE) END;

CREATE OR REPLACE MACRO grouped_by_points(x) AS
    CASE WHEN regexp_full_match(x, '-?([1-9]\d{0,2}([.''\pZ]\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?')
    THEN try_cast(replace(regexp_replace(x, '[.''\pZ]', '', 'g'), ',', '.') AS DOUBLE) END;

CREATE OR REPLACE MACRO number_with_point(x) AS
    CASE WHEN x IS NOT NULL THEN coalesce(finite(try_cast(x AS DOUBLE)), grouped_by_commas(signed(x))) END;

CREATE OR REPLACE MACRO number_with_comma(x) AS
    CASE WHEN x IS NOT NULL THEN coalesce(grouped_by_points(signed(x)), finite(try_cast(x AS DOUBLE))) END;

-- 3:45 or 1:03:45
CREATE OR REPLACE MACRO clock_seconds(x) AS CASE WHEN regexp_full_match(x, '\d+(:[0-5]\d){1,2}')
    THEN epoch(try_cast(CASE WHEN x LIKE '%:%:%' THEN x ELSE '0:' || x END AS INTERVAL)) END;

-- Dates and times

CREATE OR REPLACE MACRO day_or_month(x, place) AS
    try_cast(regexp_extract(x, '^(\d\d?)[/-](\d\d?)[/-]\d\d', place) AS INTEGER);

CREATE OR REPLACE MACRO spelled_date(x, date_order) AS (CASE
    WHEN regexp_full_match(x, '\d{4}[-/.]\d\d?[-/.]\d\d?')
        THEN try_strptime(translate(x, '/.', '--'), '%Y-%m-%d')
    WHEN regexp_full_match(x, '\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[/.]\d\d?[/.]\d\d') THEN CASE
        WHEN date_order = 'mdy' THEN try_strptime(translate(x, '/.', '--'), ['%m-%d-%y', '%m-%d-%Y'])
        WHEN date_order = 'dmy' OR contains(x, '.')
            THEN try_strptime(translate(x, '/.', '--'), ['%d-%m-%y', '%d-%m-%Y'])
    END
    WHEN regexp_full_match(x, '\d{8}') THEN try_strptime(x, '%Y%m%d')
    ELSE try_strptime(
        trim(regexp_replace(
            regexp_replace(lower(x), '^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)| at$', '\1', 'g'),
            '(?:\b([a-z]{3})[a-z]*)?[-/.,\s]+', '\1 ', 'g'
        )),
        ['%d %b %y', '%d %b %Y', '%b %d %Y', '%Y %b %d']
    )
END)::DATE;

CREATE OR REPLACE MACRO pieces_of_time(x) AS regexp_extract(
    tidy(x),
    '(?i)^(.*?\d(?: at)?)(?:(?:T|,? |:)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?'
        || ' ?(?:(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?|(Z|UTC|GMT))?)?$',
    ['day', 'hour', 'minute', 'second', 'half', 'sign', 'hours', 'minutes', 'utc']
);

CREATE OR REPLACE MACRO spelled_time(x, date_order) AS list_transform(
    [pieces_of_time(x)],
    lambda p: try_cast(spelled_date(p.day, date_order)::VARCHAR || CASE WHEN p.hour = '' THEN '' ELSE
        ' ' || CASE lower(p.half)
            WHEN '' THEN p.hour::INTEGER
            WHEN 'a' THEN p.hour::INTEGER % 12
            ELSE p.hour::INTEGER % 12 + 12
        END || ':' || p.minute || coalesce(nullif(replace(p.second, ',', '.'), ''), ':00') || CASE
            WHEN p.sign <> '' THEN p.sign || lpad(p.hours, 2, '0') || ':' || lpad(p.minutes, 2, '0')
            WHEN p.utc <> '' THEN 'Z'
            ELSE ''
        END
    END AS TIMESTAMPTZ)
)[1];

-- Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size
CREATE OR REPLACE MACRO unix_micros(n) AS try_cast(
    CASE WHEN n < 1e11 THEN n * 1e6 WHEN n < 1e14 THEN n * 1e3 WHEN n < 1e17 THEN n ELSE n / 1e3 END
AS BIGINT);

-- Microseconds since 1970. A number like 1.58E+09 has lost its digits in a spreadsheet.
-- A zone's initials fit several zones: a cast would take BST for Bangladesh, and AST for Alaska.
CREATE OR REPLACE MACRO micros(x, date_order) AS coalesce(
    CASE
        WHEN suffix(x, 'T') AND NOT suffix(x, 'GMT') THEN NULL
        WHEN x LIKE '____-__-__%' THEN epoch_us(try_cast(x AS TIMESTAMPTZ))
        WHEN strlen(x) = 14 AND x LIKE '20%' AND x NOT LIKE '%.%'
            THEN epoch_us(try_strptime(x, '%Y%m%d%H%M%S')::TIMESTAMPTZ)
        WHEN strlen(x) = 8 AND (x LIKE '19%' OR x LIKE '20%') THEN NULL
        WHEN strlen(x) < 14 AND contains(x, '+') THEN NULL
        ELSE unix_micros(try_cast(x AS DOUBLE))
    END,
    epoch_us(spelled_time(regexp_replace(x, '^(\d{8})T(\d\d)(\d\d)(\d\d)', '\1 \2:\3:\4'), date_order)),
    unix_micros(CASE WHEN NOT contains(x, '+') THEN coalesce(grouped_by_commas(x), grouped_by_points(x)) END)
);

-- A spreadsheet's count of days, to the second
CREATE OR REPLACE MACRO serial_time(x) AS try(
    TIMESTAMP '1899-12-30' + to_seconds(round(86400 * replace(x, ',', '.')::DOUBLE))
);

CREATE OR REPLACE MACRO release_day(x, date_order) AS CASE
    WHEN x LIKE '____-__-__%' AND x NOT LIKE '%-00%' THEN try_cast(left(x, 10) AS DATE)
    WHEN regexp_full_match(x, '[12]\d{3}([.,]0+|-00-00)?') THEN try_cast(left(x, 4) || '-01-01' AS DATE)
    WHEN regexp_full_match(x, '\d{4}-\d\d(-00)?') THEN try_cast(left(x, 7) || '-01' AS DATE)
    WHEN regexp_full_match(x, '[1-5]\d{4}([.,]\d+)?') THEN serial_time(x)::DATE
    ELSE spelled_date(pieces_of_time(x).day, date_order)
END;

CREATE OR REPLACE MACRO each_once(items) AS list_transform(
    [items], lambda every: list_filter(every, lambda item, place: list_position(every, item) = place)
)[1];
