"""A run's crash, conversation and timeline, and a session's ratings: on the pages, in the commands and in the API."""

import os

import pytest
from playwright.sync_api import expect

from scorestream.reports.session import SessionReply
from scorestream.web.dashboard.runs import MOST_SHOWN, run_view
from tests.support import runs
from tests.support.browser import chromium, watched_page
from tests.support.reports import checked

BROKEN_WORDS = """() => [...document.querySelectorAll(".whole-words")].flatMap((name) => [...name.childNodes])
    .filter((part) => part.nodeType === Node.TEXT_NODE)
    .filter((word) => {
      const range = new Range();
      range.selectNode(word);
      return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
    }).map((word) => word.data)"""


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site('[review]\nmetrics = ["correct"]')
    site.start("worker")
    site.server = site.start("serve", "--port", "0")
    outcomes, signals = runs.session()
    site.send("outcomes", runs.crashed("crash"), runs.chat(), *outcomes)
    judged = {"trace_urn": "chat", "feedback_source": "EVALUATOR"}
    signals += [judged | {"metric": "half", "score": 0}, judged | {"metric": "tiny", "value": 0.0004, "scale": [0, 1]}]
    call = {"args": {"of": "it"}, "ret": 1, "meta": {"reasoning": "It is curt.\nAnd \x1b[31mcold."}}
    signals += [judged | {"metric": "tone", "value": 1, "scale": [1, 5], "calls": [call]}]
    site.send("signals", *signals)
    site.wait()
    return site


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    with watched_page(browser, site.server.url, viewport={"width": 1440, "height": 900}) as page:
        yield page


def test_a_crash_gives_its_type_and_message(site, page):
    assert "error PaymentError\n  the card was <b>declined</b>\n  while" in site.run("show", "crash").stdout
    assert site.json("show", "crash")["outcome"]["error"] == runs.crashed("crash")["error"]
    page.goto("/trace?urn=crash")
    expect(page.locator(".crash")).to_contain_text("PaymentError the card was <b>declined</b>")
    expect(page.locator(".line.broke h3")).to_have_text("refund")
    page.goto("/traces")
    page.get_by_role("searchbox").fill("Declined")
    page.keyboard.press("Enter")
    found = {"Found in": "the card was <b>declined</b> while refunding order 7", "Error": "PaymentError"}
    for column, text in (found | {"Cost": "$0.000075"}).items():
        expect(page.locator(f"#grid td[data-label='{column}']")).to_have_text([text] * 2)


@pytest.mark.parametrize("path", ["/trace", "/review"])
def test_a_chat_is_shown_turn_by_turn_beside_its_calls(page, path):
    page.goto(f"{path}?urn=chat")
    expect(page.locator(".line .role")).to_have_text(["System", "User", "Assistant", *["Tool"] * 9, "Assistant"])
    expect(page.locator(".line.tool").first).to_contain_text('{"order": 7, "postcode": "0150"}')
    expect(page.locator(".timeline > ol > li")).to_have_count(19)
    expect(page.locator(".timeline > ol > li").first).to_contain_text("400 in · 24 out · $0.000025")
    expect(page.locator(".timeline .facts")).to_contain_text("order-status-17")
    assert ("mini" in page.locator(".timeline").inner_text()) == (path == "/trace")


def test_a_judges_figures_keep_their_scale_and_a_small_one_is_not_zero(site, page):
    page.goto("/trace?urn=chat")
    expect(page.locator(".result", has_text="tone").locator(".calls .pill")).to_have_class("pill fail")
    expect(page.locator("main > .facts")).to_contain_text("big, mini")
    expect(page.locator("#why")).to_contain_text("gave 0.50 on its scale of 0 to 1, which is the score 0.00")
    page.goto("/traces")
    expect(page.locator("#grid td[data-label=tiny] .pill")).to_have_text("0.0004")
    shown = site.run("show", "chat").stdout
    assert "gave 0.500 on its scale of 0 to 1" in shown and "mini: $0.00022" in shown
    assert "tone done 1.000 1 to 5" in " ".join(shown.split())
    assert "tone said:\n  It is curt.\n  And \\x1b[31mcold." in shown


def test_a_session_has_each_rating_where_it_was_given_with_its_author(site, page):
    found = checked(SessionReply, site.json("session", "visit"))
    assert {(each["actor_urn"], each["value"]) for each in found["ratings"]} == {("ann", 1), ("bob", 4)}
    assert [len(turn["ratings"]) for turn in found["turns"]] == [2, 12, 0] and len(found["turns"][1]["comments"]) == 12
    assert 'of step s0: stars 5 on 1 to 5 by cy "Right order."' in site.run("session", "visit").stdout
    page.goto("/session?session_id=visit")
    expect(page.locator("#ratings .rating", has_text="ann")).to_have_text(
        "stars 1 on 1 to 5 by ann No refund in the end."
    )
    expect(page.locator("#turn-1-step-0 .rating")).to_have_text("stars 5 on 1 to 5 by cy Right order.")
    expect(page.locator(".turn").nth(1).locator("blockquote")).to_have_count(12)
    expect(page.locator(".line.user .said")).to_have_text(
        ["Where is order 7?", "When will it come?", "Please refund order 7."]
    )


@pytest.mark.parametrize("width", [375, 1440])
def test_the_pages_fit_and_no_name_breaks_inside_a_word(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    paths = ("/trace?urn=crash", "/trace?urn=chat", "/session?session_id=visit", "/review?urn=turn-3")
    for number, path in enumerate(paths):
        page.goto(path)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/run-{number}-{width}.png", full_page=True)
        assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(BROKEN_WORDS)) == (width, [])


def test_a_very_long_run_keeps_both_ends_and_the_ratings_of_its_middle():
    steps = [{"id": str(n), "name": "find"} for n in range(MOST_SHOWN + 50)]
    ratings = [{"step_id": "0"}, {"step_id": str(MOST_SHOWN // 2 + 10)}]
    view = run_view({"input": "Go", "output": "Done", "step_details": steps}, ratings)
    assert (view.lines[0].turn.text, view.lines[-1].turn.text) == ("Go", "Done")
    assert (view.lines_left_out, view.calls_left_out) == (52, 50)
    assert (view.lines[1].ratings, view.other_ratings) == (ratings[:1], ratings[1:])
