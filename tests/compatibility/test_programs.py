"""What was written against a release still runs."""

import pytest

from tests.compatibility.releases import RELEASES, settings_of
from tests.compatibility.surface import surface

_REFUSED_FOR = {"v0_1": ["status"], "v0_2": [], "v0_3": []}

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def test_no_public_name_is_lost(make_site, release):
    promised = set((release / "surface.txt").read_text().splitlines())
    assert {line.split()[0] for line in promised} == {"python", "command", "route", "topic", "view"}
    assert sorted(promised - surface(make_site(partitions=1))) == []


def test_its_program_runs_unchanged_and_only_its_bad_message_is_refused(make_site, release):
    site = make_site(settings_of(release), partitions=1)
    site.start("worker")
    address = site.start("serve", "--port", 0).url
    program = site.start(address.removeprefix("http://"), module=f"tests.compatibility.{release.name}.program")
    assert program.wait(240) == 0, program.log
    assert [letter["reason"].partition(":")[0] for letter in site.read("dead-letters")] == _REFUSED_FOR[release.name]
