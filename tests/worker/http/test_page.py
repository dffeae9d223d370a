import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.worker.http.harness import INSULT, KEY

expect.set_options(timeout=30_000)
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "run scripts/install-test-programs.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_a_post_shows_its_scores_and_marked_words_and_stays_text(page, server):
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    policy = page.goto(server.url).headers["content-security-policy"]
    text = f"😀👩‍👩‍👧 <img src=x onerror=alert(1)> <b>hi</b>\n{INSULT} 😀"
    page.get_by_label("A post").fill(text)
    expect(page.locator("mark")).to_have_text(["moron"])
    assert page.locator("#marked").text_content() == text
    assert page.locator("#marked *").count() == 1
    verdict = server.post({"text": text}).json
    assert page.locator("#action").text_content() == verdict["action"]
    assert page.get_by_role("meter", name="insult").evaluate("bar => bar.value") == verdict["attributes"]["insult"]
    assert page.get_by_role("meter").count() == 14

    page.get_by_label("A post").fill("Привет, как твои дела сегодня?")
    expect(page.get_by_role("status")).to_contain_text("It seems to be in Russian")
    assert page.get_by_role("meter").count() == 0

    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /v1/classify")).to_be_visible()
    expect(page.locator("#Verdict")).to_contain_text('"allow", "review", "block", null')
    assert {url.split("/")[2] for url in asked} == {f"127.0.0.1:{server.port}"}
    assert complaints == []
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_the_page_asks_for_the_key_and_keeps_it_out_of_addresses(page, keyed):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(keyed.url)
    page.get_by_label("A post").fill(INSULT)
    expect(page.get_by_role("alert")).to_have_text("Enter this server's API key.")
    page.get_by_label("API key").fill("wrong")
    expect(page.get_by_role("alert")).to_have_text("That is not this server's API key.")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Score").click()
    expect(page.locator("mark")).to_have_text("moron")
    expect(page.locator("#problem")).to_be_hidden()
    assert KEY not in "".join(asked)


def test_the_page_shows_what_a_lesser_bundle_has(page, lesser):
    page.goto(lesser.url)
    page.get_by_label("A post").fill(INSULT)
    expect(page.get_by_role("meter")).to_have_count(3)
    expect(page.locator("#attributes")).to_contain_text("not trained on it")
    expect(page.get_by_text("This bundle can't mark words.")).to_be_visible()


def test_another_origins_page_is_refused(browser, server, lesser):
    before = server.metric("http_requests_total", route="/v1/classify", status="403")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{lesser.url}/healthz")  # A page on another port, with no policy of its own.
        page.evaluate(
            """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"text": "hi"}'}).catch(() => {})""",
            f"{server.url}/v1/classify",
        )
    assert server.metric("http_requests_total", route="/v1/classify", status="403") == before + 1
