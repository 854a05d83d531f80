"""The kernels' disk cache, in fresh processes, on a small package with the real decorators."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import calib_kernels
from calib_kernels.cache import IMPORT, _digest

HEADER = "from calib_kernels.jit import kernel\n"
CALL = "from calib_kernels.caller import scaled; print(scaled(2), len(scaled.for_python.stats.cache_hits))"
# Each process waits for the other, and then is slow to file its code: both would find the same number free.
RACE = """
import os, pathlib, time
from calib_kernels.caller import scaled
replace = os.replace
os.replace = lambda *paths: (time.sleep(1 if str(paths[1]).endswith(".nbi") else 0), replace(*paths))
pathlib.Path("ready {value}").touch()
while len(list(pathlib.Path().glob("ready *"))) < 2:
    time.sleep(0.01)
scaled({value})
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "calib_kernels"
    (folder / "deep").mkdir(parents=True)
    for name in ("__init__.py", "jit.py", "cache.py", "pipeline.py"):
        shutil.copy(Path(calib_kernels.__file__).with_name(name), folder)
    caller = "from calib_kernels.deep.callee import factor\n@kernel\ndef scaled(x):\n    return x * factor()\n"
    (folder / "caller.py").write_text(HEADER + caller)
    set_factor(folder, 3)
    return folder


def set_factor(package, factor):
    (package / "deep" / "callee.py").write_text(HEADER + f"@kernel\ndef factor():\n    return {factor}\n")


def start(folder, *arguments, **settings):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")} | settings
    command = [sys.executable, "-B", *arguments]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    text, _ = process.communicate(timeout=300)
    assert process.returncode == 0
    return text.strip()


def test_an_edit_to_a_callee_misses_the_cache_and_clears_the_old_files(package):
    assert [output(start(package.parent, "-c", CALL)) for _ in range(2)] == ["6 0", "6 1"]
    before = set((package / "__pycache__").iterdir())
    set_factor(package, 50)
    assert output(start(package.parent, "-c", CALL)) == "100 0"
    after = set((package / "__pycache__").iterdir())
    assert len(after) == len(before)
    assert not after & before


def test_a_callee_can_print_and_raise_though_it_has_no_machine_code_of_its_own(package):
    callee = "@kernel\ndef factor(x=7):\n    print('given', x)\n    if x:\n        raise ValueError(x)\n    return 1\n"
    (package / "deep" / "callee.py").write_text(HEADER + callee)
    call = "from calib_kernels.caller import scaled\ntry: scaled(2)\nexcept ValueError as error: print(repr(error))"
    assert output(start(package.parent, "-c", call)) == "given 7\nValueError(7)"


def test_the_digest_sees_every_import_among_the_kernels():
    for file in Path(calib_kernels.__file__).parent.rglob("*.py"):
        imports = [
            node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        own = [node for node in imports if getattr(node, "level", 0) or "calib_kernels" in ast.unparse(node)]
        assert len(IMPORT.findall(file.read_bytes())) == len(own), file
        assert _digest(file)  # which finds a file for each of them


def test_kernels_run_where_no_cache_folder_can_be_written(package):
    # A file in a folder's place stops root too.
    blocks = [package / "__pycache__", package / "deep" / "__pycache__"]
    for block in blocks:
        block.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocks[0]))
    assert output(start(package.parent, "-c", CALL, **homes)) == "6 0"
    assert not list(package.parent.rglob("*.nbi"))


def test_two_first_compiles_at_once_both_reach_the_cache(package):
    for process in [start(package.parent, "-c", RACE.format(value=value)) for value in (2, 0.5)]:
        output(process)
    assert output(start(package.parent, "-c", CALL.replace("scaled(2)", "scaled(2), scaled(0.5)"))) == "6 1.5 2"


def test_without_the_compiler_a_seed_gives_the_same_numbers():
    root = Path(__file__).parents[2]
    assert "corrected_t" in output(start(root, "-m", "calib", "list", NUMBA_DISABLE_JIT="1"))
    some = ["tests/golden", "-k", "learner/ or study/dietterich"]
    assert "passed" in output(start(root, "-m", "pytest", "-q", *some, NUMBA_DISABLE_JIT="1"))
