import json
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from defusedxml import ElementTree

import scfgc
from scfgc.authoring.report import MAX_TARGETS, Report
from scfgc.authoring.report.lengths import length_chart
from scfgc.authoring.report.rules import rule_choices
from scfgc.authoring.report.samples import gallery
from scfgc.compiler.pipeline import check_text
from scfgc.simulation.sampling import Sample

QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = "<script>console.error(1)</script>"
MODEL = '"><img src=x onerror=alert(1)>'
CRITICAL = "S -> S S [0.5] | n [0.5]"


class Page(HTMLParser):
    """A report's tags, and the text of each section."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces, self.section = set(), {}, "head"
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "section":
            self.section = dict(attributes)["id"]

    def handle_data(self, data):
        self.pieces.setdefault(self.section, []).extend(data.split())

    def __getitem__(self, section):
        return " ".join(self.pieces[section])


@pytest.fixture
def report(run, tmp_path):
    def page(*arguments, status=0):
        outcome = run("report", *arguments, "-o", "report.html")
        assert outcome.status == status, outcome.err
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return page


@pytest.fixture
def hostile(write):
    """A set and an input in which every name that can be is markup."""
    sensor = f"%terminals '<script>' '{HOSTILE}' '&lt;'\n%noise uniform 0.1\n"
    write(f"m/{MODEL}.scfg", sensor + f"S<b> -> '<script>'+ '{HOSTILE}'  # </pre>{HOSTILE}")
    write("m/plain.scfg", sensor + "S -> '&lt;'+ ('<script>' | '&lt;')\nUnused<script> -> '&lt;'")
    lines = [
        {"id": HOSTILE, "label": MODEL, "sensor": HOSTILE, "symbols": ["<script>", HOSTILE]},
        {"id": "long", "symbols": ["<script>"] * 70 + [None, {HOSTILE: 1}]},
        {"id": "\ud800", "symbols": ["<iframe>"]},
    ]
    return "m", write("in.jsonl", "\n".join(map(json.dumps, lines)))


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture
def visit(browser):
    """Open a file with everything unfolded, and return the tab and all that went wrong in it."""
    with browser.new_context(viewport={"width": 380, "height": 800}, offline=True) as context:

        def open_file(path):
            tab, faults, own = context.new_page(), [], path.as_uri()
            tab.on("console", lambda message: faults.append(("console", message.text)))
            tab.on("pageerror", lambda error: faults.append(("exception", error.message)))
            tab.on("request", lambda sent: sent.url == own or faults.append(("request", sent.url)))
            tab.goto(own)
            tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            tab.screenshot()
            return tab, faults

        yield open_file


def square(name):
    corners = [0, 10j, 10 + 10j, 10, 0]
    places = np.interp(np.arange(41) / 10, range(5), corners)
    return "".join(f"{name},{t},{place.real},{place.imag}\n" for t, place in enumerate(places))


def test_chromium_opens_the_page_without_errors_or_requests(report, visit, write, tmp_path):
    report("intent", write("tracks.csv", "id,t,x,y\n" + square("box") + "dot,0,1,1\n"))
    tab, faults = visit(tmp_path / "report.html")
    assert faults == []
    titles = tab.locator("h2").all_inner_texts()
    assert " ".join(titles) == "Checks Input Samples Lengths Confusion Rules Noise Closures Source"
    assert tab.locator("nav a").all_inner_texts() == titles
    box, dot = tab.locator(".target").all()
    assert box.locator(".tag").inner_text() == "rectangle"
    assert box.locator(".track .key").all_inner_texts() == ["A", "B", "C", "D"]
    assert box.locator(".tree svg").is_visible()
    assert "one position has no heading" in dot.inner_text()
    assert tab.locator(".gallery svg.clean").count() == tab.locator("svg.noisy").count() == 7 * 6
    assert tab.evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.parametrize(
    ("markup", "policy", "kind"),
    [
        ('<svg><path d="Mnan,1"/></svg>', True, "console"),
        ('<img src="beside.png">', True, "console"),
        ('<img src="beside.png">', False, "request"),
        ("<script>undefined_name</script>", False, "exception"),
    ],
)
def test_the_browser_notices_a_faulty_page(visit, write, markup, policy, kind):
    html = Report("intent/arc").html().replace("<main>", "<main>" + markup)
    if not policy:
        html = re.sub("<meta http-equiv.*", "", html)
    _, faults = visit(write("faulty.html", html))
    assert kind in dict(faults)


def test_hostile_names_stay_text_in_chromium(report, visit, hostile, tmp_path):
    report(*hostile)
    tab, faults = visit(tmp_path / "report.html")
    assert faults == []
    assert tab.locator("script, img, iframe").count() == 0
    assert tab.locator(".target h3").first.inner_text().startswith(f"{HOSTILE} {MODEL} label:")
    assert "<script>" in tab.locator(".tree text").all_text_contents()


def test_hostile_names_stay_text(report, hostile):
    page = report(*hostile)
    assert page.tags.isdisjoint(["script", "img", "iframe"])
    for section in ("checks", "input", "samples", "rules", "noise", "source"):
        assert "<script>" in page[section]
    for section in ("checks", "input", "lengths", "confusion", "closures"):
        assert MODEL in page[section]
    assert "\\ud800" in page["input"]


def test_the_seed_alone_decides_the_page():
    first, again, other = (Report("intent/arc").html(seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert re.findall(' d="M.*?"', first) != re.findall(' d="M.*?"', other)


def chances(text):
    def words(code):
        return "".join(piece for _, piece in code)

    return {
        words(choice.within or [("", choice.name)]): {
            words(body): chance for body, chance in choice.alternatives.items
        }
        for choice in rule_choices(check_text(text)).items
    }


def test_rules_show_the_probabilities_in_effect():
    assert chances("%normalize\nS -> a (b [3] | c) [4] | d+@0.3") == {
        "S": {"a (b [3] | c)": 0.8, "d+@0.3": 0.2},
        "(b [3] | c)": {"b": 0.75, "c": 0.25},
    }
    # Each further A weighs a half, so the repetition goes on half as often as it says.
    conditioned = chances("%normalize global\nS -> A+@0.5\nA -> a [0.5]")
    assert conditioned["A+@0.5"] == pytest.approx({"goes on": 0.25, "stops": 0.75})


def test_lengths_are_exact():
    chart = length_chart(scfgc.compile("%dropped 0.5\nS -> a a"))
    assert chart.bars[:4] == pytest.approx([0.25, 0.5, 0.25, 0])
    chart = length_chart(scfgc.compile("S -> a+@0.99"))
    assert (chart.median, chart.width) == (69, 10)
    assert chart.bars[1] == pytest.approx(0.99**9 - 0.99**19)
    assert chart.longer == pytest.approx(0.99 ** (10 * len(chart.bars) - 1))


def test_a_sample_is_drawn_north_up_with_missing_steps_apart():
    parser = scfgc.compile("%directions n e s w\n%missing x 0.5\nS -> n e")
    [exhibit] = gallery(parser, [Sample(["n", "x"], ["n", "e"], None)], 1).exhibits
    clean, noisy = (path.strokes for path in exhibit.paths)
    assert clean == {"moving": "M35,465 35,35 465,35h0"}
    assert noisy == {"moving": "M35,465 35,35h0", "unseen": "M35,35 465,35h0"}


def test_matrices_hold_the_grammars_numbers(report, write):
    page = report(write("g.scfg", "%confuse a -> b [0.25]\nS -> S b [0.6] | A\nA -> a"))
    assert "seen → a b a 0.75 0.25 b 1.00" in page["noise"]
    assert "S A S 2.50 1.00 A 1.00" in page["closures"]
    assert "S A S 1.00 0.40 A 1.00" in page["closures"]


def test_confusion_names_the_model_that_hides_another(report, write):
    for name, text in {"common": "%prior 9\nS -> a+", "rare": "S -> a+", "own": "S -> b"}.items():
        write(f"m/{name}.scfg", text)
    text = report("m")["confusion"]
    assert "66.7% get their own model" in text
    assert text.endswith("Most confused rare is taken for common in 100%")


def test_an_input_is_capped_and_an_impossible_sequence_has_its_reason(report, write):
    text = report("lobby", write("in.txt", "en en\n" + "en wa ex\n" * 40))["input"]
    assert f"first {MAX_TARGETS} of 41 targets" in text
    assert "impossible at step 2" in text
    assert text.count(f"Best tree log-probability {np.log(0.3):.6g}") == MAX_TARGETS - 1


@pytest.mark.parametrize(
    ("grammar", "section", "words"),
    [
        (CRITICAL, "checks", "∞"),
        (CRITICAL, "lengths", "% are longer than"),
        ("S -> a{5000}", "samples", "Nothing could be drawn within 1,000 steps"),
        ("S -> a{5000}", "lengths", "100% are longer than"),
        ("S -> ε", "samples", "ε"),
        ("%directions n e s w\n%still z 0.1\nS -> z | ε", "samples", "0 steps"),
    ],
)
def test_extreme_grammars_get_a_page(report, write, grammar, section, words):
    assert words in report(write("g.scfg", grammar), "--text", "")[section]


def test_a_generated_module_gets_the_page_of_its_grammar(report, run):
    assert run("compile", "intent/arc", "-o", "arc.py").status == 0
    stored, read = report("arc.py"), report("intent/arc")
    assert all(stored[each] == read[each] for each in ("checks", "samples", "rules", "source"))


@pytest.mark.parametrize(
    ("grammar", "words"),
    [
        ("S -> n Trun\nTurn -> e", "did you mean"),
        ("S -> S S [0.6] | n [0.4]", "0.666667"),
        ("S -> (<script>", "<script>"),
        ("", "no rules"),
    ],
)
@pytest.mark.parametrize("location", ["m/bad.scfg", "m"])
def test_errors_get_a_page_and_status_1(report, write, grammar, words, location):
    write("m/bad.scfg", grammar)
    write("m/good.scfg", "S -> n")
    page = report(location, "--text", "n", status=1)
    assert words in page["checks"]
    assert "has errors" in page["head"]
    assert "samples" not in page.pieces


def test_nothing_is_overwritten_by_mistake(run, write):
    files = {"g.html": "S -> a", "in.html": "a", "old.html": "kept"}
    paths = {name: write(name, text) for name, text in files.items()}
    for arguments, words in [
        (["g.html", "-o", "g.html"], "is an input"),
        (["g.html", "in.html", "-o", "in.html"], "is an input"),
        (["g.html", "absent.txt", "-o", "old.html"], "absent.txt"),
        (["g.html", "--y-down", "-o", "old.html"], "need an input"),
        (["g.html", "-o", "g.scfg"], "end g.scfg in .html"),
    ]:
        outcome = run("report", *arguments)
        assert outcome.status == 2
        assert words in outcome.err
    assert {name: path.read_text() for name, path in paths.items()} == files


def test_a_treebank_makes_a_small_page_that_says_what_it_leaves_out(shared):
    html = Report(shared / "workloads/treebank.pcfg").html()
    page = Page(html)
    assert len(html) < 400_000
    assert "the likeliest 16 of" in page["rules"]
    assert "the most connected 24 of 72 names" in page["closures"]
    assert "the first 300 of" in page["source"]


def plotted_words(run, tmp_path, *arguments):
    """Matplotlib's SVG has each text in a comment."""
    assert run("classify", *arguments, "--plot", "plot.svg").status == 0
    ElementTree.parse(tmp_path / "plot.svg")
    return re.findall("<!-- (.*) -->", (tmp_path / "plot.svg").read_text(encoding="utf-8"))


def test_a_plot_marks_missing_symbols_and_lists_what_comes_next(run, tmp_path):
    words = plotted_words(run, tmp_path, "intent", "--text", "aaxbbc", "--unfinished")
    assert "unseen, inferred" in words
    assert any(each.startswith("next: c ") for each in words)


def test_a_plot_with_no_ring_names_each_step(run, tmp_path):
    words = plotted_words(run, tmp_path, "lobby", "--text", "en wa ex")
    assert {"en", "wa", "ex", "PT"} <= set(words)
