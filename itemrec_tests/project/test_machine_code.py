import os
import subprocess
import sys


def test_kernels_load_where_there_is_no_folder_to_keep_them_in():
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-c", "import itemrec_assets.defs.graph"]
    done = subprocess.run(command, env=os.environ | nowhere, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("set NUMBA_CACHE_DIR")) == (0, 1)
