"""The page in real headless Chromium, against a real server."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from itemrec_assets.serving.recommender import Recommender
from itemrec_tests.page.catalogue import IMAGE, ODD_ID, SCRIPT
from itemrec_tests.serving.running import serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture(scope="module")
def address(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture(scope="module")
def music(folder):
    return Recommender.open(folder)


@contextmanager
def tab(browser, address):
    """Fails on any error of a script, breach of the policy, dialog, or request to another host."""
    faults = []
    with browser.new_page(base_url=address) as page:
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        yield page
    assert not faults


@pytest.fixture
def page(browser, address):
    with tab(browser, address) as page:
        yield page


def expect_tracks(page, hits):
    expect(page.locator("main .track .title")).to_have_text([hit.title for hit in hits])


def expect_heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def test_search_and_open_a_track_by_keyboard(page, music):
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type("title rock 0 0")
    expect(page.get_by_role("option").first).to_contain_text("Title rock-0-0")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_heading(page, "Title rock-0-0")
    expect_tracks(page, music.similar("rock-0-0"))
    expect(page.locator(".track", has_text="rock-1-0")).to_contain_text("close together 7 times")

    page.get_by_role("link", name="Cosine").press("Enter")
    cosine = music.similar("rock-0-0", similarity="cosine")
    expect(page.locator(".beside")).to_have_text([f"{hit.score:.3f}" for hit in cosine])
    expect(page.get_by_role("link", name="Cosine")).to_be_focused()

    page.get_by_role("link", name="Models side by side").click()
    expect(page.locator(".columns section").nth(1)).to_contain_text("Title jazz-9-0")
    expect(page.locator("main")).to_contain_text("split of 1 Mar 2024")


def test_steer_a_radio(page, music):
    page.goto("/#/radio?like=artist:Funk Band 5")
    first = music.radio("Funk Band 5")[0]
    page.get_by_role("button", name=f"Thumb down: {first.title}").click()
    expect_tracks(page, music.radio("Funk Band 5", first.track_id))

    page.get_by_role("combobox", name="More like").fill("jaz")
    page.get_by_role("option", name=re.compile("jazz tag", re.IGNORECASE)).click()
    expect_tracks(page, music.radio(["Funk Band 5", "tag:jazz"], first.track_id))
    chips = ["+ Funk Band 5", "+ jazz", f"− {first.title}"]
    expect(page.locator(".recipe li")).to_contain_text(chips)

    page.get_by_role("button", name="Remove Funk Band 5").click()
    expect_heading(page, "jazz")
    page.get_by_role("slider").press("End")
    steered = music.radio("tag:jazz", first.track_id, explore=1)
    expect_tracks(page, steered)
    page.reload()
    expect_tracks(page, steered)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as M3U").click()
    assert download.value.path().read_text().splitlines()[2::2] == [h.track_id for h in steered]


def test_from_a_track_to_a_panel_to_a_playlist(page, music):
    page.goto("/#/track?id=rock-0-0")
    page.locator(".hero").get_by_role("link", name="Rock Band 0").click()
    expect_heading(page, "Rock Band 0")
    expect(page.locator("dd")).to_have_text(["1988", "Ada Vell"])
    page.get_by_role("link", name="What else its members made").click()
    expect_tracks(page, music.playlist(shares_member_with="Rock Band 0"))
    page.get_by_label("Query").select_option(label="Bands with a member who died in")
    page.get_by_label("Value").fill("2012")
    page.keyboard.press("Enter")
    expect_tracks(page, music.playlist(member_died=2012))


@pytest.mark.parametrize(
    ("listened", "heading"), [(True, "Listeners also like"), (False, "Sounds like")]
)
def test_a_panel_speaks_of_listeners_only_if_there_are_any(page, listened, heading):
    def overview(route):
        route.fulfill(json=route.fetch().json() | {"listened": listened})

    page.route("**/explore/overview", overview)
    page.goto("/#/about?name=Rock Band 0")
    expect(page.get_by_role("heading", level=2).last).to_have_text(heading)


def test_the_map_finds_pans_and_opens_a_track(page):
    page.goto("/#/map?find=funk-5-0")
    expect(page.locator(".picked")).to_contain_text("Title funk-5-0")
    canvas = page.get_by_role("application")
    canvas.click(position={"x": 5, "y": 5})
    expect(page.locator(".picked")).to_be_hidden()
    canvas.click()
    expect(page.locator(".picked")).to_contain_text("Title funk-5-0")
    page.mouse.move(0, 0)
    before = canvas.evaluate("canvas => canvas.toDataURL()")
    for key in ["ArrowLeft"] * 3 + ["Enter"]:
        canvas.press(key)
    expect(page).to_have_url(re.compile("at="))
    assert canvas.evaluate("canvas => canvas.toDataURL()") != before
    title = page.locator(".picked .title")
    expect(title).not_to_have_text("Title funk-5-0")
    picked = title.inner_text()
    at = page.url.partition("at=")[2]
    title.click()
    expect_heading(page, picked)
    page.go_back()
    page.get_by_role("link", name="By artist").click()
    expect(page).to_have_url(re.compile(f"at={at}&colour=artist"))


def test_the_map_finds_the_right_dot_though_the_catalogue_has_changed(browser, own):
    with serving(own.published.folder) as address, tab(browser, address) as page:
        page.goto("/#/map?find=rock-0-0")
        expect(page.locator(".picked")).to_contain_text("Title rock-0-0")
        own.withdraw(["rock-0-1"])
        page.goto("/#/map?find=funk-5-3")
        expect(page.locator(".picked")).to_contain_text("Title funk-5-3")


def test_quality_shows_the_manifests_figures(page):
    page.goto("/#/quality")
    expect_heading(page, "Version v0001")
    link = page.get_by_role("link", name="the Dagster UI")
    expect(link).to_have_attribute("href", "http://127.0.0.1:3000")
    first_bin = page.get_by_role("row", name="≤ 5").get_by_role("cell")
    expect(first_bin).to_have_text(["4", "0.450", "0.250"])
    expect(page.get_by_role("img", name="MPR: lower").locator("circle")).to_have_count(4)
    expect(page.get_by_role("heading", level=2)).to_contain_text(["Synthetic data"] * 3)


def test_markup_stays_text_and_every_view_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for view, fields, text in [
        ("", {}, SCRIPT),
        ("search", {"text": SCRIPT}, IMAGE),
        ("track", {"id": ODD_ID}, SCRIPT),
        ("radio", {"like": ODD_ID, "dislike": f"tag:{IMAGE}"}, f"− {IMAGE}"),
        ("about", {"by": ODD_ID}, IMAGE),
        ("playlist", {"form": "member", "value": SCRIPT}, f"The bands of {SCRIPT}"),
        ("map", {"find": ODD_ID}, f"{IMAGE} - {SCRIPT}"),
        ("quality", {}, "Version"),
    ]:
        page.goto(f"/#/{view}?{urlencode(fields)}")
        expect(page.locator("body")).to_have_attribute("data-view", view)
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 340, view


def test_a_refusal_says_what_to_do_next(page):
    page.goto("/#/radio?like=tag:rock&dislike=Funk Bandd 5")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean")
    page.get_by_role("alert").get_by_role("link", name="Funk Band 5 (").click()
    expect(page.locator(".recipe li")).to_have_text(["+ rock tag", "− Funk Band 5"])
    expect(page.locator(".track")).to_have_count(20)
    page.context.set_offline(True)
    page.get_by_role("link", name="Quality").click()
    expect(page.get_by_role("alert")).to_contain_text("itemrec serve")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect_heading(page, "Version v0001")


def test_a_mended_term_keeps_its_weight(page):
    page.goto("/#/radio?like=Funk Bandd 5^2")
    page.get_by_role("alert").get_by_role("link", name="Funk Band 5 (").click()
    expect(page.locator(".recipe li")).to_have_text(["+ Funk Band 5^2"])
    expect(page.locator(".track")).to_have_count(20)


def play_two_tracks(page):
    """The first lasts a moment, and the second follows it."""
    expect(page.get_by_role("button", name="Play Title")).to_have_count(2)
    page.get_by_role("button", name="Play Title rock-0-0").click()
    expect(page.locator("#player")).to_contain_text("Title rock-0-1")
    expect(page.locator("audio")).to_have_js_property("duration", 30)


def test_tracks_with_files_play_on(page):
    page.goto("/#/about?name=Rock Band 0")
    play_two_tracks(page)


def test_a_server_with_a_token(browser, folder):
    with serving(folder, "--token", "sesame") as address, tab(browser, address) as page:
        page.goto("/#/about?name=Rock Band 0")
        for token, answer in (("wrong", "That token was refused"), ("sesame", "Top songs")):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(answer)
        play_two_tracks(page)
