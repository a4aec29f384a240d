import pytest

from itemrec_assets.project.names import name_key, song_title


@pytest.mark.parametrize(
    "spellings",
    [
        ("Beyoncé", "BEYONCE", "Beyonce\u0301"),
        ("AC/DC", "ac-dc", "ＡＣＤＣ"),
        ("Simon & Garfunkel", "simon and garfunkel", "Simon + Garfunkel"),
        ("Don’t", "don't", "dont"),
        ("Ke$ha", "Kesha"),
        ("Røyksopp", "royksopp"),
        ("Straße", "STRASSE"),
        ("カラオケ", "からおけ", "ｶﾗｵｹ"),
        ("ΟΔΥΣΣΈΑΣ", "οδυσσεας"),
    ],
)
def test_spellings_of_one_name(spellings):
    assert len(set(map(name_key, spellings))) == 1


def test_names_that_stay_apart():
    names = ["!!!", "?", "-", "+/-", "がき", "かき", "दिल", "दाल", "☀", "★"]
    assert len(set(map(name_key, names))) == len(names)
    assert all(map(name_key, names))


@pytest.mark.parametrize(
    ("title", "song"),
    [
        ("Song - 2011 Remaster", "Song"),
        ("Song - 2010 - Remaster", "Song"),
        ("Song (Live) [Radio Edit]", "Song"),
        ("Song (feat. Bo)", "Song"),
        ("Song feat. Bo", "Song"),
        ("Song - Ao Vivo", "Song"),
        ('Song - From "A Film"', "Song"),
        ("Song (Part 2) - Live", "Song (Part 2)"),
        ("Suite - II. Adagio - Remastered", "Suite - II. Adagio"),
        ("Song (Far From Home)", "Song (Far From Home)"),
        ("Live Forever", "Live Forever"),
        ("(Live)", "(Live)"),
    ],
)
def test_the_song_in_a_title(title, song):
    assert song_title(title) == song
