"""The feedback of LangSmith's real JavaScript SDK finds its trace, with and without OpenTelemetry."""

import shutil
import subprocess
from pathlib import Path

import pytest

from scorestream.web.dashboard.tracers import setups
from tests.support.environments import node_modules_of
from tests.support.serving import make_key

PROGRAM = Path(__file__).parent / "programs" / "langsmith.mjs"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[spans]\nsettle = "200ms"')
    site.start("worker")
    site.lines = setups(site.start("serve", "--port", 0).url)["langsmith_js"]["lines"]
    return site


def feedback(site, folder, tenant, lines):
    """Each metric's trace and step."""
    (folder / "node_modules").symlink_to(node_modules_of("langsmith_js"))
    (folder / "setup.mjs").write_text(lines.replace("WRITE_KEY", make_key(site, "write", tenant)))
    subprocess.run(["node", shutil.copy(PROGRAM, folder)], check=True, timeout=120)
    site.wait()
    rows = site.sql("SELECT metric, trace_urn, step_id FROM raw_feedback WHERE tenant_id = %s", tenant)
    return {row["metric"]: (row["trace_urn"], row["step_id"]) for row in rows}


def only_outcome(site, tenant):
    [row] = site.sql("SELECT body FROM standing_outcomes WHERE tenant_id = %s", tenant)
    return row["body"]


def test_with_the_lines_from_the_docs_every_run_id_names_its_trace_and_step(site, tmp_path):
    found, outcome = feedback(site, tmp_path, "lines", site.lines), only_outcome(site, "lines")
    assert (outcome["agent"], outcome["steps"], outcome.get("tags")) == ("support", ["find_order"], None)
    on_trace, on_step = (outcome["trace_urn"], None), (outcome["trace_urn"], outcome["step_details"][0]["id"])
    assert found == {"run": on_trace, "run_and_trace": on_trace, "child": on_step, "child_and_trace": on_step}


def test_a_root_runs_id_names_its_trace_even_if_no_span_has_run_ids(site, tmp_path):
    found = feedback(site, tmp_path, "bare", site.lines.partition("// Sends each run's id")[0])
    traces = {found[metric][0] for metric in ("run", "run_and_trace", "child_and_trace")}
    assert traces == {only_outcome(site, "bare")["trace_urn"]}


def test_without_opentelemetry_feedback_that_gives_a_trace_id_is_stored(site, tmp_path):
    lines = "\n".join(line for line in site.lines.splitlines() if "ENDPOINT" in line or "API_KEY" in line)
    found = feedback(site, tmp_path, "plain", lines + '\nprocess.env.LANGSMITH_TRACING = "true";')
    assert found["run"] == found["run_and_trace"]
    assert found["child_and_trace"][0] == found["run"][0]
