"""The HTML files in a real browser, without their study directory and without a network."""

import re
import shutil

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from turnlens.report.check.runner import check_study

PAGES = ["report.html", "supplement.html"]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def context():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(offline=True, has_touch=True)


@pytest.fixture(scope="module")
def page_directory(rendered, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    for name in PAGES:
        shutil.copy(rendered.output / name, directory)
    return directory


@pytest.fixture
def open_page(context, page_directory):
    """Return a function that opens a page. A script error or a request for another file fails the test."""
    page, errors = context.new_page(), []
    page.on(
        "request",
        lambda request: (
            re.match(r"data:|file:.*(\.html|parsed/style\.css)$", request.url) or errors.append(request.url)
        ),
    )
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))

    def open_page(name, viewport=DESKTOP):
        page.set_viewport_size(viewport)
        page.goto((page_directory / name).as_uri())
        return page

    yield open_page
    page.close()
    assert errors == []


def list_column_texts(table, header):
    index = table.locator("thead th").all_inner_texts().index(header)
    return table.locator(f"tbody td:nth-child({index + 1})").filter(visible=True).all_inner_texts()


def parse_number(text):
    return float(text.split()[0].replace("−", "-").replace(",", ""))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_self_contained_and_fits_a_phone(open_page, page_directory, name):
    page = open_page(name, {"width": 360, "height": 740})
    links = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash.slice(1))")
    targets = page.eval_on_selector_all("[id]", "nodes => nodes.map(node => node.id)")
    assert links
    assert set(links) <= set(targets)
    assert len(targets) == len(set(targets))
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt.length > 40)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (page_directory / name).stat().st_size < 5_000_000


@pytest.mark.parametrize(("name", "viewport"), [("report.html", PHONE), ("supplement.html", DESKTOP)])
def test_axe_finds_no_serious_violation(open_page, name, viewport):
    page = open_page(name, viewport)
    page.locator(".term").first.focus()
    # Rows repeat one template, and axe's time grows with their number.
    page.eval_on_selector_all("tbody tr:nth-child(n + 4)", "rows => rows.forEach(row => row.remove())")
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []


def test_the_first_screen_holds_an_answer(open_page):
    page = open_page("report.html")
    assert page.locator(".verdict").count() == 2
    for selector in (".verdict li", ".answer-figure img"):
        expect(page.locator(selector).first).to_be_in_viewport(ratio=1)


def test_the_contents_are_reachable_at_every_width(open_page):
    page = open_page("report.html")
    heading = page.get_by_role("heading", name="Limits", exact=True)
    for width in (1200, 1199, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.locator("#sec-results").scroll_into_view_if_needed()
        expect(page.locator("#TOC summary")).to_be_in_viewport()
        if width < 1200:
            expect(page.locator("#TOC details[open]")).to_have_count(0)
            page.click("#TOC summary")
        page.click("#TOC a[href='#sec-limits']")
        expect(heading).to_be_in_viewport()
        heading.click(trial=True)  # Fails if the contents cover it.


@pytest.mark.parametrize("name", PAGES)
def test_a_term_is_defined_in_place_by_pointer_keyboard_and_touch(open_page, name):
    page = open_page(name, PHONE)
    tooltip = page.locator("[role=tooltip]")
    for action in ("hover", "focus", "tap"):
        for term, definition in {"AUC": "area under the ROC curve", "lag": "back"}.items():
            marker = page.locator("p .term", has_text=re.compile(f"^{term}$", re.I)).last
            getattr(marker, action)()
            expect(tooltip).to_contain_text(definition)
            expect(tooltip).to_be_in_viewport(ratio=0.99)
            page.keyboard.press("Escape")
            expect(tooltip).to_be_hidden()
        page.mouse.move(0, 0)


def test_figure_text_is_readable_on_a_phone(open_page):
    page = open_page("report.html", PHONE)
    # An SVG's natural size is its printed size, at which the labels have 8.5 points, or 11.3 pixels.
    scales = page.eval_on_selector_all("picture img", "all => all.map(img => img.width / img.naturalWidth)")
    assert len(scales) > 10
    assert min(scales) >= 1


def test_a_wide_table_keeps_its_header_and_first_column_on_a_phone(open_page):
    region = open_page("supplement.html", PHONE).locator("#tbl-coupled-anova-granger .scroll")
    region.scroll_into_view_if_needed()
    region.evaluate("region => region.scrollTo(9999, 9999)")
    assert region.evaluate("region => region.scrollLeft > 100 && region.scrollTop > 100")
    expect(region.locator("thead th").last).to_be_in_viewport(ratio=0.9)
    expect(region.locator("tbody tr").last.locator("td").first).to_be_in_viewport(ratio=0.9)


def test_every_table_and_figure_has_a_note_and_a_download(open_page):
    page = open_page("report.html")
    float_count = page.locator("div.quarto-float:has(.scroll, picture)").count()
    assert page.locator(".quarto-float + .note + .download").count() == float_count > 30


def test_a_download_names_its_task_and_holds_the_unrounded_numbers(open_page, rendered):
    page = open_page("supplement.html")
    names = page.eval_on_selector_all("a[download]", "links => links.map(link => link.download)")
    assert {name for name in names if not name.startswith(("coupled-", "coin-b-"))} == {
        "exclusions.csv",
        "jars-quant.csv",
        "reforms.csv",
    }
    with page.expect_download() as download:
        page.click("a[download='coupled-anova-granger.csv']")
    expected = rendered.shared.tables["anova"].query("task == 'coupled' and features == 'multi-lag'")["f"]
    assert pd.read_csv(download.value.path())["f"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


def test_the_report_and_the_supplement_link_to_each_other(open_page):
    page = open_page("report.html")
    page.click(".page-links a")
    expect(page.locator("#tbl-exclusions tr", has_text="too short").first).to_have_text(re.compile("short1$"))
    page.click(".page-links a")
    expect(page).to_have_url(re.compile("/report.html$"))


def test_a_table_sorts_across_its_groups_and_restores_its_order(open_page):
    table = open_page("supplement.html").locator("#tbl-coupled-pseudo-dyads")
    header = "Difference [95% CI]"
    original = list(map(parse_number, list_column_texts(table, header)))
    assert table.locator(".panel").count() == 2
    for expected in (sorted(original), sorted(original, reverse=True), original):
        table.get_by_role("button", name=header).click()
        assert list(map(parse_number, list_column_texts(table, header))) == expected


def test_every_long_table_of_the_supplement_is_sortable(open_page):
    page = open_page("supplement.html")
    row_counts = page.eval_on_selector_all(
        "table:not(:has(th button))", "all => all.map(table => table.querySelectorAll('tr:has(td)').length)"
    )
    assert page.locator("table:has(th button)").count() > 10
    assert max(row_counts, default=0) <= 8


def test_a_filter_matches_a_typed_minus_and_can_be_limited_to_one_column(open_page):
    table = open_page("supplement.html").locator("#tbl-coupled-anova-granger")
    header = "g [95% CI]"
    expected = [text for text in list_column_texts(table, header) if "−0.2" in text]
    table.get_by_role("searchbox").fill("-0.2")
    assert list_column_texts(table, header) == expected != []
    table.get_by_role("searchbox").fill("AROUSAL")
    assert len(list_column_texts(table, "Giver signal")) == 18  # 9 of 25 pairs, at 2 lags
    table.get_by_role("combobox").select_option(label="Giver signal")
    assert list_column_texts(table, "Giver signal") == ["arousal"] * 10


def test_printing_shows_long_tables_and_collapsed_sections_whole(open_page):
    page = open_page("supplement.html")
    page.evaluate(
        "document.body.insertAdjacentHTML('beforeend', '<details><p id=collapsed>Text</p></details>')"
    )
    page.emulate_media(media="print")
    assert page.eval_on_selector_all(
        ".scroll", "all => all.every(box => box.scrollHeight <= box.clientHeight + 1)"
    )
    assert page.locator("#collapsed").evaluate("element => element.checkVisibility()")


def test_printing_the_check_page_shows_its_collapsed_warnings(open_page, rendered, tmp_path):
    shutil.copytree(
        rendered.directory, tmp_path / "study", ignore=shutil.ignore_patterns("results", "_output")
    )
    page = open_page(check_study(tmp_path / "study").page)
    assert (
        page.eval_on_selector_all("details", "all => all.map(details => (details.open = false)).length") > 0
    )
    page.emulate_media(media="print")
    assert page.locator("details > :not(summary)").first.evaluate("element => element.checkVisibility()")
