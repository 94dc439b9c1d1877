"""A program written against a release keeps working."""

import pytest

from tests.release import interface

pytestmark = pytest.mark.once


def test_every_command_takes_its_flags_and_needs_no_new_one(release):
    today = interface.commands()
    for command, released in release.read("commands").items():
        for name, argument in released.items():
            assert set(argument["choices"]) <= set(today[command][name]["choices"]), (command, name)
        required = {name for name, argument in today[command].items() if argument["required"]}
        assert required <= {name for name, argument in released.items() if argument["required"]}, command


def test_every_route_keeps_its_name_and_address(release):
    assert release.read("routes").items() <= interface.routes().items()
