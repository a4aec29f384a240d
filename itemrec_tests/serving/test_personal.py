import pytest

from itemrec_assets.project.errors import ItemrecError
from itemrec_tests.serving.by_hand import ids, listen, publish, remember, track

ROWS = [
    track("old", 0),
    track("recent", 90),
    track("near-old", 10),
    track("near-recent", 80),
    track("listed", 85),
    track("heard", 89),
    track("heard-live", 89, title="Title heard (Live)", artist="Artist heard"),
    track("skipped", 88),
]
LISTS = {"old": ["listed"], "recent": []}


@pytest.fixture
def recommender(tmp_path):
    recommender = publish(tmp_path, ROWS, LISTS)
    listens = [
        listen("u", "old", 0),
        listen("u", "skipped", 1, positive=False, skipped=True),
        listen("u", "heard", 2, plays=1, positive=False),
        listen("u", "recent", 100),
        listen("lukewarm", "old", 0, positive=False),
        listen("impatient", "old", 0, positive=False, skipped=True),
        listen("stranger", "not in this version", 0),
    ]
    remember(recommender.published, listens)
    return recommender


def test_nothing_known_is_offered_and_each_reason_is_the_real_cause(recommender):
    hits = recommender.for_user("u")
    assert {hit.track_id: hit.because for hit in hits} == {
        "listed": "old",  # closer to the other like, but it is this one's list that brought it
        "near-recent": "recent",
        "near-old": "old",
    }
    assert hits[0].reason == "because you liked Artist old - Title old"


def test_recent_likes_weigh_more(music):
    for history in (["rock-5-0", "jazz-5-0"], ["jazz-5-0", "rock-5-0"]):
        assert music.for_user(history=history)[0].because == history[-1]
    assert music.for_user("ann") == music.for_user(history=["rock-0-0", "unknown", "jazz-5-0"])


def test_a_user_without_likes_is_not_said_to_have_any(recommender):
    assert recommender.for_user("lukewarm")[0].reason.startswith("because you played")
    for user in ("impatient", "stranger"):
        assert {hit.reason for hit in recommender.for_user(user)} == {"among the most listened"}


def test_rediscovery_offers_what_was_heard_long_ago(recommender):
    hits = {hit.track_id: hit for hit in recommender.for_user("u", rediscover=True)}
    assert set(hits) == {"old", "heard"}
    assert hits["heard"].because == "recent"
    assert hits["heard"].reason.endswith("last played 2020-01-03")


def test_a_one_person_log_gets_rediscovery_but_an_empty_filter_does_not(recommender):
    assert recommender.for_user("u", artists=["Artist old"]) == []
    rows = [listen("me", row["track_id"], day) for day, row in enumerate(ROWS)]
    remember(recommender.published, rows)
    assert set(ids(recommender.for_user("me"))) == {"old", "recent", "near-old", "near-recent"}


def test_the_only_user_need_not_be_named(recommender):
    with pytest.raises(ItemrecError, match="either"):
        recommender.for_user()
    for known in (ROWS[:2], ROWS):
        rows = [listen("me", row["track_id"], day) for day, row in enumerate(known)]
        remember(recommender.published, rows)
        assert recommender.for_user() == recommender.for_user("me") != []
        assert recommender.for_user(rediscover=True) == recommender.for_user("me", rediscover=True)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"user": "ann", "history": ["rock-0-0"]}, "either"),
        ({"user": "' OR 1 --"}, "no history"),
        ({"history": ["nothing"]}, "none of the history"),
        ({"history": ["rock-0-0"], "rediscover": True}, "known user"),
    ],
)
def test_a_query_without_a_listener_is_refused(music, query, message):
    with pytest.raises(ItemrecError, match=message):
        music.for_user(**query)
