import subprocess
import sys
from pathlib import Path

import pytest

MUTATIONS = Path(__file__).parents[1] / "benchmarks" / "mutations.py"


@pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory and time need Linux")
def test_damaged_files_get_an_answer_or_a_clear_error():
    done = subprocess.run([sys.executable, MUTATIONS, "--count", "150"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines()[2:]]
    assert [kind for kind, *_ in rows] == ["image", "manifest", "model", "gallery"]
    assert sum(int(answers) + int(errors) for _, answers, errors, _ in rows) == 150
