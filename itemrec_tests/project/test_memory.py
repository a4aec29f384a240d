from unittest.mock import Mock

import pytest

from itemrec_assets.project import memory


@pytest.mark.parametrize(("budget", "tight"), [(10**6, True), (10**15, False)])
def test_the_allocator_is_slowed_only_near_the_budget(monkeypatch, budget, tight):
    monkeypatch.setattr(memory, "GLIBC", glibc := Mock())
    with memory.watching_memory(budget):
        pass
    assert glibc.mallopt.called == tight
