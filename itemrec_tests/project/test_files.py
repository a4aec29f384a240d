import polars as pl
import pytest

from itemrec_assets.project.files import replacing_file, replacing_folder
from itemrec_assets.project.markdown import table
from itemrec_assets.project.stamps import content_digest
from itemrec_tests.worked import COMPUTE


@pytest.mark.parametrize(("replacing", "inner"), [(replacing_file, ""), (replacing_folder, "a")])
def test_a_failed_write_leaves_the_old_and_nothing_else(tmp_path, replacing, inner):
    target = tmp_path / "target"
    with replacing(target) as draft:
        (draft / inner).write_text("old")
    with pytest.raises(OSError, match="full"), replacing(target) as draft:
        (draft / inner).write_text("new")
        raise OSError("full")
    assert (target / inner).read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_tables_digest_follows_its_rows_but_not_their_order(tmp_path):
    def digest_of(*rows):
        pl.DataFrame(list(rows), ["a", "b"], orient="row").write_parquet(tmp_path / "t.parquet")
        return content_digest(tmp_path, COMPUTE)

    assert digest_of((1, 2), (3, 4)) == digest_of((3, 4), (1, 2))
    assert digest_of((1, 2), (3, 4)) != digest_of((1, 4), (3, 2))
    assert digest_of((1, 2)) != digest_of((2, 1))


def test_a_tables_digest_is_the_same_however_it_is_cut_into_shards(tmp_path):
    def digest_of(name, **files):
        (tmp_path / name).mkdir()
        for file, values in files.items():
            rows = pl.DataFrame({"a": values}, {"a": pl.Int32})
            rows.write_parquet(tmp_path / name / f"{file.replace('_', '-0000')}.parquet")
        return content_digest(tmp_path / name, COMPUTE)

    whole = digest_of("whole", s_0=[1, 2], t_0=[3])
    assert digest_of("cut", s_0=[1], s_1=[], s_2=[2], t_0=[3]) == whole
    assert digest_of("moved", s_0=[1], t_0=[2, 3]) != whole


def test_a_title_stays_text_in_a_table():
    assert table(["title", "n"], [["![x](y)|<b>\x1b", 1234]]).splitlines() == [
        "| title           |     n |",
        "| --------------- | ----: |",
        r"| !\[x](y)\|\<b>  | 1,234 |",
    ]
