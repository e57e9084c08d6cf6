"""What the command loads as it starts."""

import subprocess

from command import PASSTIME


def test_no_library_is_taken_from_the_current_folder(tmp_path):
    (tmp_path / "libsqlite3.so.0").write_text("a stranger's")
    done = subprocess.run([PASSTIME, "--version"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
