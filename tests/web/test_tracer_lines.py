"""An empty dashboard gives the lines that send each tracer's spans to it."""

from scorestream.web.dashboard.tracers import setups
from tests.support.browser import chromium, watched_page


def test_an_empty_dashboard_shows_each_tracers_lines_with_its_own_address(make_site):
    url = make_site().start("serve", "--port", 0).url
    with chromium() as browser, watched_page(browser, url, viewport={"width": 375, "height": 700}) as page:
        page.goto("/")
        for name, setup in setups(url).items():
            page.get_by_text(setup["title"], exact=True).click()
            shown = page.locator(f"#tracers [data-key={name}] pre").inner_text()
            assert shown == f"{'//' if 'npm' in setup['install'] else '#'} {setup['install']}\n{setup['lines']}"
            assert f'"{url}' in shown
        assert page.evaluate("document.documentElement.scrollWidth") == 375
