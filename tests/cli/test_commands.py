"""What the command line says to a newcomer, to wrong input and in an old terminal."""

import json
import re
import subprocess
import sys

import pytest

from scorestream.cli.options import HELP_ORDER

LATIN_1 = {"PYTHONIOENCODING": "latin-1"}


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(partitions=1)
    worker = site.start("worker")
    site.send("outcomes", {"trace_urn": "t", "tenant_id": "shop", "status": "success", "agent": "支援"})
    site.wait()
    worker.stop()
    return site


def test_help_lists_every_command_in_the_order_of_use(site):
    text = site.execute("--help", env={"COLUMNS": "200", "NO_COLOR": "1"}).stdout
    assert re.findall(r"^\W ([a-z][a-z-]+)  ", text, re.MULTILINE) == list(HELP_ORDER)
    assert re.findall(r"^\W+ ([A-Z][a-z ]+) \W+$", text, re.MULTILINE)[-4:] == [
        "Get started",
        "Run",
        "Read",
        "Maintain",
    ]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (("--tenant", "shpo"), "No trace has that tenant. There are: shop."),
        (("--metric", "tone"), "No record has a metric yet."),
        (("--scope", "pattern"), "No trace has a pattern yet."),
    ],
)
def test_an_empty_leaderboard_says_why(site, options, why):
    done = site.execute("top", *options)
    assert (done.stdout, done.stderr.startswith(why)) == ("", True)


def test_a_name_outside_the_terminals_encoding_is_spelt_out_and_json_stays_utf8(site):
    assert r"\u652f\u63f4" in site.execute("top", env=LATIN_1).stdout
    assert json.loads(site.execute("top", "--json", env=LATIN_1).stdout)[0]["agent"] == "支援"


@pytest.mark.parametrize("arguments", [("show", "caf\udce9"), ("top", "--tenant=caf\udce9")])
def test_an_argument_that_is_not_text_gets_one_sentence(site, arguments):
    (line,) = site.execute(*arguments, status=2).stderr.splitlines()
    assert "UTF-8" in line


@pytest.mark.parametrize(
    ("ending", "named"),
    [("?connect_timeout=soon", "must look like"), ("?sslmode=yes", "invalid sslmode"), ("-typo", "does not exist")],
)
def test_a_wrong_database_url_gets_one_sentence_with_no_password(site, ending, named):
    done = site.execute("top", env={"SCORESTREAM_DATABASE_URL": site.database_url + ending}, status=1)
    (line,) = done.stderr.splitlines()
    assert named in line
    assert re.search(r":([^:@]+)@", site.database_url)[1] not in line


@pytest.mark.parametrize(
    "line",
    [
        "erase --everything --yes --tenant a --tenant shop",
        "top --tenant=a --json --json --tenant shop",
        "keys list --config a.toml --config b.toml",
        "--config a.toml top --config b.toml",
    ],
)
def test_an_option_that_takes_one_value_refuses_a_second(site, line):
    assert "more than once" in site.execute(*line.split(), env={"COLUMNS": "200"}, status=2).stderr


def test_erase_takes_every_id_that_it_is_given(site, tmp_path):
    for name in "cd":
        (tmp_path / name).write_text(name)
    for option, values in (("--trace", "aba"), ("--actor", "ab"), ("--traces-from", [tmp_path / "c", tmp_path / "d"])):
        repeated = [word for value in values for word in (option, str(value))]
        unmatched = json.loads(site.execute("erase", *repeated, "--yes", "--json").stdout)["unmatched"]
        assert sorted(unmatched) == sorted({str(value)[-1] for value in values})


def test_a_port_in_use_gets_one_sentence(site):
    (line,) = site.execute("serve", "--port", site.servers.kafka.rpartition(":")[2], status=1).stderr.splitlines()
    assert line.endswith("(Address already in use): choose another --host or --port.")


def test_help_loads_no_report_and_no_driver():
    code = "import sys; from scorestream.cli.main import build; build([]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"pydantic", "psycopg", "numpy", "fastapi"}.isdisjoint(loaded) and "scorestream.cli.commands.top" in loaded
