import uuid

import pytest

CONFIG = """
[rewards]
window = "0s"

[scoring]
infer_retries = "10m"

[rubrics.coding]
gate = "tests"

[rubrics.graded]
shares = { COMPLAINTS = 1 }

[evaluations]
modules = ["tests.runs.judges"]
max_attempts = 1
"""


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    return site


@pytest.fixture
def tenant():
    return uuid.uuid4().hex[:8]
