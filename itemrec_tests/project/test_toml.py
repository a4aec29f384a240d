import pytest

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.toml import parse_assignments, read_settings, write_settings
from itemrec_tests.worked import settings


@pytest.fixture
def file(tmp_path):
    write_settings(settings(), tmp_path / "itemrec.toml")
    return tmp_path / "itemrec.toml"


def test_settings_survive_the_file_and_are_explained(file):
    source = {"path": 'C:\\logs\\"é".csv', "columns": {"user_id": "Who's there"}}
    chosen = settings(events=[source, {"path": "b"}], window={"minutes": 30})
    write_settings(chosen, file)
    assert read_settings(file) == chosen
    assert "# Tracks on each side of the central one.\nradius = 5" in file.read_text()


def test_a_file_saved_by_notepad_reads_the_same(file):
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert read_settings(file) == settings()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius = 5", "radios = 5", "window.radios: there is no such setting"),
        ("radius = 5", "radius = 0", "window.radius: .* greater than or equal to 1"),
        ("radius = 5", "radius = five", "not valid TOML.*line"),
        ("format = 1", "format = 2\nnovel = true", "newer itemrec"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(file, old, new, message):
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(ItemrecError, match=message) as raised:
        read_settings(file)
    assert str(file.parent) in str(raised.value)


def test_assignments():
    given = ["a.b=1", "a.c = x=y", 'd=["p", "q"]', "events.event_names.app.play=play"]
    assert parse_assignments(given) == {
        "a": {"b": "1", "c": "x=y"},
        "d": ["p", "q"],
        "events": {"event_names": {"app.play": "play"}},
    }
    with pytest.raises(ItemrecError, match="KEY=VALUE"):
        parse_assignments(["a.b"])
