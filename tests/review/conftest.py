"""One site with a worker and a server for each module. Each test has a tenant of its own."""

import pytest

CONFIG = """
[scoring]
default_scale = [0, 1]

[review]
metrics = ["correct", "clarity", "tone"]

[metrics]
correct.dimension = "none"
clarity.scale = [1, 5]
tone.labels = { "<b>rude</b>" = 0, plain = 0.5, kind = 1 }
flaw.labels = { none = 1, invented = 0, curt = 0 }
harm = { scale = [0, 10], higher_is_better = false }
toxicity.higher_is_better = false
"""


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(CONFIG)
    site.start("worker")
    site.server = site.start("serve", "--port", 0)
    return site
