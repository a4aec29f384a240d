import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from llvmlite import binding
from scipy import sparse

import itemrec_assets
from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.nearest import nearest

ROOT = Path(itemrec_assets.__file__).parents[1]
EVERY_KERNEL = """
import numpy as np
from scipy import sparse
from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.nearest import nearest
counts = sparse.csr_array(np.arange(900).reshape(30, 30) % 7)
vectors = FactorizationMachine(20, threads=1).fit(counts, counts).vectors
scores = nearest(vectors, vectors, 5, 1).scores
"""


def python(code, folder, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | variables
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def scores_here():
    counts = sparse.csr_array(np.arange(900).reshape(30, 30) % 7)
    vectors = FactorizationMachine(20, threads=1).fit(counts, counts).vectors
    return nearest(vectors, vectors, 5, 1).scores


def test_a_second_process_compiles_nothing(tmp_path):
    scores_here()
    log = python(EVERY_KERNEL, tmp_path, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in log
    assert "saved" not in log


def test_the_cache_notices_an_edit_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from itemrec_assets.models.kernels.jit import kernel\n"
        "from itemrec_assets_inner import ANSWER\n"
        "@kernel\ndef outer(): return ANSWER"
    )
    for answer in "1", "2":
        (tmp_path / "itemrec_assets_inner.py").write_text(f"ANSWER = {answer}")
        assert python("import outer; print(outer.outer())", tmp_path).strip() == answer


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs AVX2 code")
def test_kernels_run_on_avx2_and_compile_for_arm(tmp_path):
    keep = """
from itemrec_assets.models.kernels.factorization import train
from itemrec_assets.models.kernels.shortlist import search
np.save("scores", scores)
for name, kernel in ("train", train), ("search", search):
    open(f"{name}.ll", "w").write(kernel.inspect_llvm(kernel.signatures[0]))
"""
    cpu = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    python(EVERY_KERNEL + keep, tmp_path, NUMBA_CACHE_DIR=str(tmp_path), **cpu)
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), scores_here(), rtol=1e-3)

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    arm = binding.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    for name, instruction in ("train", "fmla"), ("search", "smull"):
        module = binding.parse_assembly((tmp_path / f"{name}.ll").read_text())
        assert not [function for function in module.functions if ".x86." in function.name]
        module.triple, module.data_layout = arm.triple, str(arm.target_data)
        assert instruction in arm.emit_assembly(module)
