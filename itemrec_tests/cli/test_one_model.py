import pytest

from itemrec_tests.projects import exported, itemrec


@pytest.mark.parametrize("model", ["itemx", "served", "counts"])
def test_a_model_that_was_trained_alone_can_be_exported(project, model):
    words = ("--split", "2024-02-01", "--model", model)
    assert f"{model} is trained" in itemrec("-C", project, "run", *words).stdout
    assert len(exported(project, "neighbours", *words)) > 100
