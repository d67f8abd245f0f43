"""What pyproject.toml and pins.txt ask for on machines other than this one."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EVERY_EXTRA = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
PINS = [line for line in (ROOT / "pins.txt").read_text().splitlines() if line[:1].isalpha()]


def asked_for(lines, python, system="linux", processor="x86_64"):
    machine = {
        "python_version": python,
        "python_full_version": f"{python}.9",
        "sys_platform": system,
        "platform_machine": processor,
    }
    requirements = (
        r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(machine)
    )
    return {canonicalize_name(r.name): r.specifier for r in requirements if r.name != "alharness"}


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14", "3.15"])
def test_each_requirement_has_a_pin_within_its_range(python):
    pins = asked_for(PINS, python)
    for name, allowed in asked_for(PROJECT["dependencies"] + EVERY_EXTRA, python).items():
        [pin] = pins[name]
        assert pin.version in allowed, name
    assert not [name for name in pins if "cu12" in name]


@pytest.mark.parametrize(
    ("machine", "has_wheel"),
    [
        (("3.14", "linux", "aarch64"), True),
        (("3.14", "darwin", "arm64"), True),
        (("3.11", "win32", "AMD64"), True),
        (("3.15", "linux", "x86_64"), False),
        (("3.12", "darwin", "x86_64"), False),
        (("3.12", "win32", "ARM64"), False),
    ],
)
def test_tensorflow_is_required_only_where_it_has_a_wheel(machine, has_wheel):
    assert ("tensorflow" in asked_for(PROJECT["dependencies"], *machine)) == has_wheel


@pytest.mark.parametrize(
    ("name", "version"), [("numpy", "2.6.0"), ("tensorflow", "2.20.0"), ("tensorflow", "2.21.0")]
)
def test_versions_that_are_known_to_fail_are_ruled_out(name, version):
    assert version not in asked_for(PROJECT["dependencies"], "3.12")[name]
