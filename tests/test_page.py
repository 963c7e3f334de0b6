"""The workbench page, in headless Chromium."""

import shutil

import pytest
from conftest import PREFIXES, action, skip_unless
from playwright.sync_api import expect, sync_playwright
from served import serving

from kgflow.learning.ratings import read_ratings

MARKUP = "<img src=x onerror=alert(1)><b>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    skip_unless(program, "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as served:
        yield served


@pytest.fixture
def visit(browser):
    """No page may raise an error, or ask any other server for anything."""
    page, faults, asked, servers = browser.new_page(), [], [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: asked.append(request.url))

    def go(server, place=""):
        servers.append(f"{server.url}/")
        page.goto(f"{server.url}/{place}")
        expect(page.locator("#state")).to_contain_text("action")
        return page

    yield go
    page.close()
    assert not faults
    assert [url for url in asked if not url.startswith(tuple(servers))] == []


def plan(page, utterance):
    page.get_by_label("Request").fill(utterance)
    page.keyboard.press("Enter")
    return page.locator("article.flow")


def test_flows_are_drawn_with_their_words_marked(visit, server):
    page = visit(server)
    flows = plan(page, "🙂 email Ana and Ben saying I'm late")
    expect(flows).to_have_count(3)
    expect(flows.first.locator(".words mark")).to_have_text(["Ana", "Ben", "I'm late"])
    expect(flows.first.locator(".words rt")).to_have_text(["name", "name", "message"])
    expect(flows.first.locator(".step")).to_have_count(4)
    expect(flows.first.locator("svg path")).to_have_count(3)
    expect(page.locator(".dropped").first).to_contain_text("whose type is complex")
    page.get_by_text("More flows").click()
    expect(flows).to_have_count(8)
    page.go_back()
    expect(flows).to_have_count(3)


def test_doubts_mark_their_words_stay_text_and_do_not_bar_a_correction(visit, tmp_path, bundled):
    said = f"🙂 email Ana saying I'm late {MARKUP}"

    def about(words, reason):
        start = said.index(words)
        return {"reason": reason, "text": words, "span": [start, start + len(words)]}

    def with_doubts(route):
        answer = route.fetch().json()
        for flow in answer["flows"]:
            flow["doubts"] = []
        doubts = [about("email An", "One."), about(MARKUP, MARKUP), {"reason": "Three."}]
        answer["flows"][1]["doubts"] = doubts
        route.fulfill(json=answer)

    with serving(tmp_path) as server:
        page = visit(server)
        page.route("**/api/plan", with_doubts)
        flows = plan(page, said)
        doubted = flows.nth(1)
        expect(doubted.locator(".doubts")).to_contain_text("3 doubts. It writes nothing until")
        listed = ["email An One.", f"{MARKUP} {MARKUP}", "Three."]
        expect(doubted.locator(".doubts li")).to_have_text(listed)
        assert "".join(doubted.locator(".words .doubted").all_inner_texts()) == f"email An{MARKUP}"
        expect(doubted.locator(".words mark").first).to_have_text("Ana")
        assert flows.first.locator(".doubts, .doubted").count() == 0
        assert page.locator("main img, main b").count() == 0
        doubted.get_by_text("This is right").click()
        expect(doubted).to_contain_text("Saved")
        (rated,) = read_ratings(server.ratings, bundled)
        assert rated.ratings == (3, 5)


def test_operators_are_drawn_on_their_steps(visit, server):
    flow = plan(visit(server), "cancel everything on Monday except the dentist").first
    drawn = flow.locator(".port.operator .key")
    expect(drawn).to_have_text(["where title != dentist", "for each result of s1"])
    expect(flow.locator(".words mark")).to_have_text(["everything", "Monday", "dentist"])


def test_a_declined_request_says_so(visit, server):
    page = visit(server)
    plan(page, "don't email John")
    expect(page.locator("#plan-result")).to_contain_text("It asks that something not be done.")


def test_another_flow_or_goal_can_be_marked_right(visit, server, bundled):
    page = visit(server)
    flows = plan(page, "taxi to my next meeting")
    flows.nth(1).get_by_text("This is right").click()
    expect(flows.nth(1)).to_contain_text("Saved")
    plan(page, "email Ana")
    expect(flows.first).to_contain_text("send an email")
    page.get_by_label("Meant another action?").fill("contact")
    page.locator(".options").get_by_text("find a contact").click()
    expect(flows.first.locator(".goal")).to_contain_text("find a contact")
    flows.first.get_by_text("This is right").click()
    expect(flows.first).to_contain_text("Saved")
    taxi, contact = read_ratings(server.ratings, bundled)
    assert taxi.ratings[0] < taxi.ratings[1] == 5
    assert contact.flows[-1].goals == (bundled.action("find_contact").iri,)
    assert (contact.ratings[0], contact.ratings[-1]) == (1, 5)


def test_sparql_starts_from_the_named_queries(visit, server):
    page = visit(server, "#sparql")
    page.get_by_role("link", name="producers").click()
    expect(page.locator("#named-queries [aria-current=true]")).to_have_text("producers")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("table")).to_contain_text(":address_lookup")
    for query, shown in (("ASK {}", "true"), ("DESCRIBE :Place", "owl:Class"), ("{", "line 1")):
        page.get_by_label("Query").fill(query)
        page.keyboard.press("Control+Enter")
        expect(page.locator("#query-result")).to_contain_text(shown)


def test_saves_show_at_once_and_labels_stay_text(visit, tmp_path, turtle):
    text = f'rdfs:label "water a plant {MARKUP}" ; rdfs:comment "{MARKUP}"'
    path = turtle(action("water", "Plant", extra=text), f':Plant rdfs:label "plant {MARKUP}" .')
    with serving(tmp_path, "-c", path) as server:
        page = visit(server)
        flows = plan(page, f"water the plant {MARKUP}")
        expect(flows.first.locator(".title")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0
        flows.first.locator(".title a").click()
        expect(page.locator(".portcard")).to_contain_text(MARKUP)
        assert page.locator("main img, main b").count() == 0

        good = path.read_text()
        path.write_text(f"{good}:water rdfs:label")
        expect(page.get_by_role("alert")).to_contain_text("catalog.ttl:")
        expect(page.locator("h1")).to_contain_text("water a plant")
        path.write_text(PREFIXES + action("water", extra='rdfs:label "pour"') + action("prune"))
        expect(page.locator("h1")).to_have_text("pour")
        expect(page.locator("#listing a")).to_have_count(2)
        expect(page.get_by_role("alert")).to_be_empty()


def test_a_catalog_of_1600_actions_can_be_browsed(visit, tmp_path, data):
    with serving(tmp_path, "-c", data / "biotools", "--model", "offline") as server:
        page = visit(server, "#actions")
        listed = page.locator("#listing a")
        expect(listed).to_have_count(100)
        page.get_by_role("button", name="1542 more").click()
        expect(listed).to_have_count(200)
        page.get_by_label("Search", exact=True).fill("clustal omega")
        expect(listed.first).to_contain_text("Clustal Omega")
        listed.first.click()
        expect(page.locator("h1")).to_contain_text("Clustal Omega")
        page.locator(".portcard a").first.click()
        expect(page.locator("#detail")).to_contain_text("Taken by")
        shown = page.locator("#detail li").count()
        page.locator(".links .rest").first.click()
        expect(page.locator(".links .rest")).to_have_count(0)
        assert page.locator("#detail li").count() > shown

        page = visit(server, "#sparql?name=feeds")
        expect(page.locator("#named-queries [aria-current=true]")).to_have_text("feeds")
        page.get_by_role("button", name="Run").click()
        expect(page.locator("th").first).to_have_text("producer")
