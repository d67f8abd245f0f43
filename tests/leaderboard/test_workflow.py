import os
import subprocess
import sys
from pathlib import Path

import pytest

from leaderboard.board import bench, falsify, files_of, shift, submitted
from support import write

SCRIPT = Path(__file__).parents[2] / ".github" / "verify-submission.sh"


def commit():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Add"]):
        subprocess.run(["git", "-C", "clone", *command], check=True, capture_output=True)


@pytest.mark.usefixtures("benched")
@pytest.mark.parametrize(("raised_by", "status", "word"), [(0, 0, "verified"), (0.02, 1, "failed")])
def test_the_workflow_replays_the_arms_that_a_commit_adds(raised_by, status, word):
    # As if a reviewed package offered the small protocol.
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1")
    write("site/mine-1.dist-info/entry_points.txt", "[alharness]\nmine = mine")
    submitted(to="clone/leaderboard")
    commit()
    bench("theirs", sampler="entropy")
    falsify(files_of("entropy", "theirs"), shift(raised_by))
    submitted("theirs", to="clone/leaderboard")
    commit()
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, ("site", "."))),
    }
    done = subprocess.run([SCRIPT, "clone"], env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "4 arms" in done.stdout
    assert "35 of 35" in done.stdout
    assert done.stdout.endswith(f"1 arm: 1 {word}.\n")
