"""`rescore` stores no gate or veto that nothing gives, just as `init` does not."""

from pathlib import Path


def test_rescore_refuses_a_misspelt_veto_and_takes_a_feedback_that_is_not_yet_stored(make_site):
    site = make_site(partitions=1)
    site.env |= {"JUDGES": "main guard", "PYTHONPATH": str(Path(__file__).parents[2])}
    rules = '[evaluations]\nmodules = ["tests.support.judges"]\n[rubrics.coding]\ngate = "main"\nvetoes = ["%s"]'
    site.config.write_text(rules % "gaurd")
    assert "nearest name is 'guard'" in " ".join(site.execute("rescore", "--yes", status=1).stderr.split())
    assert len(site.sql("SELECT FROM config_versions")) == 1
    site.config.write_text(rules % "guard")
    site.execute("rescore", "--yes")
    assert len(site.sql("SELECT FROM config_versions")) == 2
