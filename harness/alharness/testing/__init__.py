"""Tools for testing a plugin: the conformance suite, and queries made from arrays."""

from alharness.testing.queries import make_query
from alharness.testing.suite import CheckResult, assert_conforms, check, check_plugin

__all__ = ["CheckResult", "assert_conforms", "check", "check_plugin", "make_query"]
