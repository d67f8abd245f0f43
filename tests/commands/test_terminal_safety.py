"""Users' texts cannot steer the terminal that a command writes to."""

import pexpect

from support import COMMAND, SMALL_ARGUMENTS, run, toy_frame


def test_export_spells_out_an_escape_character_on_a_terminal(here):
    frame = toy_frame()
    frame.assign(text="\x1b[2J\x9b31m " + frame.text).to_csv("toy.csv", index=False)
    run("bench", *SMALL_ARGUMENTS, "--sampler", "random", "--jobs", "1")
    arguments = [*COMMAND[1:], "export", "--picks", "--dataset", "toy.csv"]
    shown = pexpect.spawn(COMMAND[0], arguments, encoding="utf-8", timeout=120).read()
    assert r"\x1b[2J\x9b31m" in shown
    assert not {"\x1b", "\x9b"} & set(shown)
