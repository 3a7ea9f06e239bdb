"""An experiment as a JUnit report, which CI services show: a case for each task."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scorestream.experiments.findings import COULD_NOT_TELL, Finding, detail_lines, headline
from scorestream.reports.exports.export import replacing
from scorestream.runs.comparison import RunTasksReply

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(path: Path, run: str, finding: Finding, found: RunTasksReply | None = None) -> None:
    """Without a report it has one error, so that CI does not show an earlier file. Raises ScorestreamError."""
    suites = Element("testsuites")
    suite = _add(suites, "testsuite", name=f"scorestream experiment {run}")
    for task in found["tasks"] if found else ():
        assert found
        case = _add(suite, "testcase", classname=run, name=task["task_id"])
        details = "\n".join(f"{label}: {text}" for label, text in detail_lines(task, found))
        if task["verdict"] in ("regression", "unknown"):
            kind = "failure" if task["verdict"] == "regression" else "error"
            _add(case, kind, details, type=task["verdict"], message=headline(task))
        elif task["verdict"] == "unpaired" and found["against"]:
            _add(case, "skipped", message=task["why"] or "")
        elif task["verdict"] == "flaky" or task["after"]["lost"]:
            _add(case, "system-out", f"{task['verdict']}: {headline(task)}\n{details}")
    if finding.exit_code == COULD_NOT_TELL and suite.find("*/error") is None:
        _add(
            _add(suite, "testcase", classname=run, name="experiment"), "error", type="unknown", message=finding.summary
        )
    counts = {"tests": len(suite)} | {name: len(suite.findall(f"*/{tag}")) for name, tag in _COUNTED.items()}
    for element in (suites, suite):
        element.attrib |= {name: str(count) for name, count in counts.items()}
    indent(suites)
    with replacing(path, "--junit") as file:
        file.write(tostring(suites, "utf-8", xml_declaration=True) + b"\n")


def _add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: _legal(value) for name, value in attributes.items()})
    element.text = text and _legal(text)
    return element


def _legal(text: str) -> str:
    """XML cannot hold these characters, even escaped, so they are spelled out."""
    return _NOT_IN_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
