"""Measures, channels, units, templates and operators: what they mean, and what they refuse."""

import json
import math
import pickle
import subprocess
import sys
import time

import numpy as np
import pytest
from support.cases import close
from support.modules import import_file

import scfgc
from scfgc.compiler.exports.listings import list_rules
from scfgc.compiler.one_step import one_step_names
from scfgc.compiler.pipeline import check_text
from scfgc.runtime.tables import ROW_COUNT, Amount, Measure

RING = "%directions n e s w\n"
TURN = "%measure turn in deg/s: left < -6 < straight < 6 < right [0.1]\n"
CLIMB = "%measure climb in m/s: sink < 0 < lift [0.2]\n"
TWO = TURN + CLIMB
SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]]}


def five_bands(count):
    return "".join(
        f'%measure column "c{at}": ' + " ".join(f"b{at}_{n}" for n in range(5)) + "\n"
        for at in range(count)
    )


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("%measure sped: a < 1 < b\nS -> a", "E017", "did you mean `speed`"),
        ("%measure speed in m: a < 1 < b\nS -> a", "E019", "`km/h`"),
        ("%measure speed: a < 1kn < b\nS -> a", "E019", "unit of its own"),
        ("%measure speed: a < 1 < b < 1 < c\nS -> a", "E017", "not above"),
        ("%measure speed: a b\nS -> a", "E005", "right form"),
        ("%measure speed: a\nS -> a", "E005", "right form"),
        ("%measure speed: a < 1 < b [2]\nS -> a", "E002", "too large"),
        ("%measure speed over 5m: a < 1 < b\nS -> a", "E019", "not a time"),
        ('%measure column "gear": up Up\nS -> up', "E017", "without regard to case"),
        (RING + "%measure speed: n < 1 < b\nS -> b", "E017", "the declared terminals"),
        (TURN + "%measure speed: left < 1 < b\nS -> b", "E017", "the measure at"),
        (TURN + "%repeat 0.5\nS -> left", "E017", "+@"),
        (TURN + "%terminals 'a&b'\nS -> left", "E017", "joins the symbols"),
        (TURN + "%missing x 0.1\nS -> left", "E010", "does not apply to measures"),
        (TURN + "S -> lfet", "E009", "did you mean `left`"),
        (five_bands(33) + "S -> .", "E016", "32 measures"),
        ('%measure distance to "gone.geojson": a < 1 < b\nS -> a', "E018", "cannot read"),
        ('%measure distance to "notes.txt": a < 1 < b\nS -> a', "E018", ".geojson"),
        ('%measure distance to "POINT EMPTY": a < 1 < b\nS -> a', "E018", "empty"),
        (
            '%measure distance to "POLYGON ((0 0, 1 1, 1 0, 0 1, 0 0))": a < 1 < b\nS -> a',
            "E018",
            "Self-intersection",
        ),
        ("%every 2s\n%step 5m\nS -> a", "E006", "keep one"),
        ("%every 0s\nS -> a{1s}", "E002", "above 0"),
        ("%every 2 s\nS -> a", "E019", "there is a space"),
        ("S -> a+@1min", "E019", "%every 2s"),
        ("%every 2\nS -> a+@1min", "E019", "no unit"),
        ("%every 2s\nS -> a{5m,}", "E019", "the step is a time"),
        ("%every 2s\nS -> a{5kg}", "E019", "not a time or a length"),
        ("%every 2s\nS -> a{1min,}@30s", "E019", "below the least count"),
        ("%every 2s\nS -> a?@30s", "E019", "a mean"),
        ("%every 2s\nS -> a{1min,10s}", "E004", "{10s,1min}"),
        ("%every 1ms\nS -> a{1h}", "E016", "10,000"),
        ("%every 2s\nS -> L(a?) L(b+)\nL(x) -> x{4s}", "E020", "one step"),
        (TWO + "S -> (left+) & lift", "E020", "each side"),
        (TWO + "S -> A & lift\nA -> A | left", "E020", "recursive"),
        (TWO + "S -> (left | lift) & sink", "E021", "share the channel"),
        (TWO + "S -> !(left | lift)", "E021", "more than one channel"),
        (TWO + "S -> !(sink | lift)", "E021", "rules out every symbol"),
        (TWO + "S -> !.", "E021", "rules out every symbol"),
        (TWO + "S -> rigth & lift", "E009", "`right`"),
        ("S -> a & b", "E021", "share the channel"),
        ("S -> .", "E021", "%terminals"),
        ("S -> a b.", "E001", "spaces round it"),
        ("S -> a &", "E001", "nothing follows"),
        ("S -> " + "!" * 5000 + "a", "E016", "nested"),
        ("S -> L\nL(x) -> x", "E022", "is given none"),
        ("S -> a(b, c)", "E022", "no rules with parameters"),
        ("S -> L(a, b)\nL(x, x) -> x", "E022", "of its own"),
        ("S -> L(a)\nL(x) -> x\nL(x, y) -> y", "E022", "same number"),
        ("L(x) -> x", "E022", "start symbol"),
        ("S -> L(a)\nL(x) -> x | L(x x)", "E022", "without end"),
        ("S -> L(a)\nL(x) -> x L(x)", "E013", "`L` never ends"),
        ("S -> L(a)\nL(x) -> x )", "E001", "unexpected"),
        ("S -> shuffle(a | b)", "E022", "shuffle(A B C)"),
        ("S -> shuffle(a b c d e f g h i j k)", "E016", "10 parts"),
        ("S -> rotate(a)", "E023", "%directions"),
        (RING + "S -> rotate(n, 30)", "E023", "multiple of 90"),
        (RING + "S -> rotate(n, e)", "E002", "not a number"),
        ("%measure turn: l < -1 < m < 2 < r\nS -> mirror(l)", "E023", "symmetric"),
        ("%measure turn: l < 1 < r\n%invariant mirror\nS -> l", "E023", "symmetric"),
        ("S -> leg(a)", "W005", "looks like a call"),
    ],
    ids=lambda value: value[-30:],
)
def test_one_mistake_draws_one_diagnostic(text, code, words):
    started = time.process_time()
    [found] = check_text(text).diagnostics
    assert (found.code, words in f"{found.message} {found.help}") == (code, True), str(found)
    assert time.process_time() - started < 5


def test_the_tables_describe_the_measures_in_si_units():
    parser = scfgc.compile(
        "%every 0.5min\n%measure speed in kn over 5min:slow<3.6<fast\n"
        '%measure turn in deg/min: l<-30<r\n%measure column "gear": up "on deck"\n'
        '%measure distance to "POINT (50 110)" in km: near < 0.2 < far\nS -> slow & up'
    )
    tables = pickle.loads(pickle.dumps(parser)).tables
    assert (tables.every, tables.step) == (Amount(30.0, False), None)
    assert tables.measures == (
        Measure("speed", "kn", Amount(300.0, False), ("slow", "fast"), (1.852,), None, None),
        Measure("turn", "deg/min", None, ("l", "r"), (-0.5,), None, None),
        Measure("column", None, None, ("up", "on deck"), (), "gear", None),
        Measure("distance", "km", None, ("near", "far"), (200.0,), None, "POINT (50 110)"),
    )
    assert scfgc.compile("%step 3\nS -> a").tables.step == Amount(3.0, True)


@pytest.mark.parametrize("flags", [[], ["--standalone"]])
def test_a_module_holds_its_geometry(flags, run, write, tmp_path):
    text = json.dumps({"type": "FeatureCollection", "features": [{"geometry": SQUARE}]})
    zone = write("zones/square.geojson", text)
    write("zones/_zone.scfg", '%measure distance to "square.geojson" over 9s: in < 0 < out')
    grammar = write("g.scfg", '%include "zones/_zone.scfg"\n%step 5m\nS -> in out')
    assert run("compile", grammar, "-o", "g.py", *flags).status == 0
    expected = scfgc.load(grammar).tables
    zone.unlink()
    tables = import_file(tmp_path / "g.py").parser.tables
    assert (tables.measures, tables.step.value) == (expected.measures, 5)
    assert (tables.measures[0].geometry, tables.measures[0].over.value) == (text, 9)
    assert scfgc.check(tmp_path / "g.py").diagnostics == []


def test_only_a_distance_imports_shapely():
    code = f"import scfgc, sys; scfgc.compile({TWO + 'S -> left'!r}); assert 'shapely' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("S -> a A(b | c)+\nA -> a", "S -> a A (b | c)+\nA -> a"),
        ("S -> !A(b | c)\nA -> a", "S -> (b | c) (b | c)\nA -> a"),
        ("S -> rotate(a)\nrotate -> b", "S -> b a"),
        ("%terminals mirror a\nS -> mirror(a)", "%terminals mirror a\nS -> 'mirror' a"),
        ("L(x) -> x x\nS -> L(a | b)", "S -> (a | b) (a | b)"),
        (
            "S -> L(b)\nL(a) -> a | 'a' | L('b'+)".replace("L(b)", "L('b')"),
            "S -> 'b' | 'a' | T\nT -> 'b'+ | 'a'",
        ),
        (RING + "S -> L(n)\nL(d) -> d L(rotate(d,90))?", RING + "S -> n rotate(S, 90)?"),
        (RING + "S -> mirror(rotate(n+@0.9,90))", RING + "S -> w+@0.9"),
        ("%every 2s\nS -> a{3s} b{1ms,9s}", "S -> a{2} b{1,5}"),
    ],
)
def test_two_ways_to_say_one_thing(text, same):
    ours, theirs = scfgc.compile(text), scfgc.compile(same)
    drawn = [each.symbols for parser in (ours, theirs) for each in scfgc.sample(parser, 20)]
    assert ours.log_probs(drawn).tolist() == close(theirs.log_probs(drawn).tolist())
    assert scfgc.compile(scfgc.format_text(text)).log_probs(drawn).tolist() == close(
        ours.log_probs(drawn).tolist()
    )


def test_trees_show_plain_names_and_joined_steps():
    parser = scfgc.compile(RING + CLIMB + "S -> L(n) rotate(L(n & lift), 90) .\nL(d) -> d+")
    assert str(parser.best_tree("n n&sink e&lift w")) == "(S (L n n) (L e&lift) .)"


def test_ten_shuffled_parts_stay_regular():
    parser = scfgc.compile("S -> shuffle(a b c d e f g h i j)")
    assert parser.log_prob("jbcdefghia") == close(-math.log(math.factorial(10)))
    assert parser.tables.sections[ROW_COUNT] == 1
    assert len(parser.tables.edges) < 11 * 2**9


def test_the_product_of_the_channels_is_never_built(run, write):
    text = five_bands(12) + "S -> " + " & ".join(f"!b{at}_0" for at in range(12)) + "+"
    parser = scfgc.compile(text)
    assert len(parser.tables.terminals) == 1
    step = "&".join(f"b{at}_0" for at in range(12))
    assert parser.log_prob([step]) == close(math.log(0.5) + 12 * math.log(0.05 / 4))
    refused = run("compile", write("g.scfg", text), "--emit", "rules")
    assert (refused.status, "limit of 100,000" in refused.err) == (2, True)


def test_names_that_always_derive_one_step():
    text = "S -> A B C(left) C(B) D(lift)\nA -> A | left & lift | .\nB -> A?\nC(x) -> x\nD(x) -> !x"
    assert one_step_names(check_text(TWO + text).require_valid()) == {"A", "D"}


def test_steps_outside_the_alphabet_are_impossible():
    parser = scfgc.compile(TWO + "S -> . .")
    for step in ("left&right", "left&glitch", "left&", "glitch"):
        assert parser.log_prob(["lift", step]) == parser.log_prob([{"lift": 1}, step]) == -math.inf
        assert f"{step!r} is not in the alphabet" in parser.verdict(["lift", step]).reason
    assert parser.verdict("lift&left,sink").status == "complete"
    assert parser.verdict("lift").expected == parser.symbols


def test_a_channel_of_ones_or_with_no_column_is_unknown():
    parser = scfgc.compile(TWO + "S -> left & lift")
    named = scfgc.NamedLikelihoods([[1, 0]], ["lift", "sink"])
    found = [parser.log_prob(each) for each in (np.array([[1, 1, 1, 0, 1]]), named, "lift")]
    assert found == close([math.log(0.8)] * 3)


def test_sensors_are_fused_channel_by_channel():
    parser = scfgc.compile(TWO + "S -> (left | right) & (lift [0.7] | sink)")
    for fusion in ("joint", "exact"):
        fused = parser.fuse({"compass": ["left"], "vario": ["sink"]}, fusion)
        assert parser.log_prob(fused) == close(parser.log_prob("left&sink"))
        assert parser.fill(fused) == pytest.approx(parser.fill("left&sink"))
    twice = parser.fuse({"a": ["left&lift"], "b": ["left"]}, "exact")
    assert parser.log_prob(twice) == close(
        math.log((0.9**2 + 0.05**2) / 2 * (0.7 * 0.8 + 0.3 * 0.2))
    )


def test_a_model_leaves_free_the_channels_that_it_lacks():
    def models(header):
        rules = {"turning": header + "S -> left+", "rising": TWO + "S -> lift+"}
        return scfgc.ModelSet({name: scfgc.compile(text) for name, text in rules.items()})

    lacking, whole = models(TURN), models(TWO)
    for target in ("left&lift left", {"a": ["left&lift"], "b": ["right&sink", "lift"]}):
        assert lacking.classify(target).posterior == pytest.approx(whole.classify(target).posterior)
        assert lacking.next(target).terminals == pytest.approx(whole.next(target).terminals)
    live = lacking.stream().extend("left&lift left")
    assert live.posterior == pytest.approx(
        whole.classify("left&lift left", unfinished=True).posterior
    )
    assert lacking.fill("left left&lift") == pytest.approx(whole.fill("left left&lift"))


def test_the_models_of_a_set_must_agree():
    def models(*headers):
        return scfgc.ModelSet(
            {f"m{at}": scfgc.compile(h + "\nS -> left") for at, h in enumerate(headers)}
        )

    assert models("%every 60s", "%every 1min", "").every == Amount(60, False)
    with pytest.raises(scfgc.InputError, match="m0 and m1 disagree"):
        models("%every 2s", "%step 2m")
    with pytest.raises(scfgc.InputError, match="measure `left` differently"):
        _ = models(TURN, TURN.replace("6", "7")).measures


def test_formatting():
    text = "%measure  turn in deg/s:l<-6.5<r [ 0.1 ]\n%step 0.2km\nS->P( l ,r ) l& ! r+ A(.)\nP(a,b)->a[0.5]|b\nA->l"
    assert scfgc.format_text(text) == (
        "%measure turn in deg/s: l < -6.5 < r [0.1]\n%step 0.2km\nS -> P(l, r) l & !r+ A (.)\n"
        "P(a, b) -> a [0.5]\n         | b\nA -> l\n"
    )


def test_training_shares_numbers_and_keeps_units():
    text = RING + "%every 2s\nS -> L(n) rotate(L(n), 90)\nL(d) -> d{4s,}@0.1min"
    found = scfgc.train(
        scfgc.compile(text), ["n n e e e e e e", "n n n n n n n e e e e e e e e e"], pseudocount=0
    )
    assert found.text == text.replace("0.1min", "0.2min")


def test_training_recovers_the_sides_of_and_and_each_measures_noise(run, write):
    rule = "S -> (left [{}] | right) & (lift [{}] | sink){{4}} straight & sink{{4}}\n"
    truth = scfgc.compile(TWO + rule.format(0.8, 0.3))
    write("data.txt", "\n".join(" ".join(each.symbols) for each in scfgc.sample(truth, 600)))
    write("in/_turn.scfg", TURN.replace(" [0.1]", ""))
    write("in/zone.wkt", "POINT (1 2)")
    header = '%include "_turn.scfg"\n%measure distance to "zone.wkt": sink < 5 < lift\n'
    grammar = write("in/g.scfg", header + rule.format(0.5, 0.5))
    assert run("train", grammar, "data.txt", "--fit-noise", "-o", "out.scfg").status == 0
    checked = scfgc.check("out.scfg")
    assert [float(each.rate) for each in checked.settings.measures] == pytest.approx(
        [0.1, 0.2], abs=0.02
    )
    assert [float(p) for p in checked.shares.of.values()][:4] == pytest.approx(
        [0.8, 0.2, 0.3, 0.7], abs=0.04
    )


def test_training_on_fused_sensors_follows_the_changing_mixtures():
    parser = scfgc.compile(TWO + "S -> (left | right) & lift+")
    turns, climbs = ["left", "left", "right", "left"], ["lift"] * 4
    fused = scfgc.train(parser, [{"a": turns, "b": climbs}])
    assert fused.objectives == pytest.approx(
        scfgc.train(parser, [[f"{t}&lift" for t in turns]]).objectives
    )


@pytest.mark.parametrize("method", ["exact", "interpolation"])
def test_activities_read_channels_as_they_read_the_product(method):
    text = (
        TWO + "%invariant mirror\nS -> Climb | Glide\nClimb -> left & lift{2}\nGlide -> !left sink"
    )
    steps = ["right&lift", "right&lift", "straight&sink", "left&sink"]
    ours = scfgc.Recogniser(scfgc.compile(text), method=method)
    assert [each.label for each in ours.run(steps)] == ["Climb", "Climb", "Glide", "Glide"]
    assert [each.activity for each in ours.smooth(steps).segments] == ["Climb", "Glide"]
    text = text.replace("%invariant mirror\n", "")
    plain = scfgc.compile(list_rules(check_text(text)))
    runs = [
        scfgc.Recogniser(g, ["Climb", "Glide"], method=method).run(steps)
        for g in (scfgc.compile(text), plain)
    ]
    for one, other in zip(*runs, strict=True):
        assert one.current == pytest.approx(other.current)


def test_a_template_is_one_activity():
    parser = scfgc.compile("S -> Leg(a) Rest Leg(b)\nLeg(d) -> d d\nRest -> c")
    recogniser = scfgc.Recogniser(parser, ["Leg", "Rest"], method="exact")
    assert recogniser.priors == pytest.approx({"Leg": 2 / 3, "Rest": 1 / 3})
    assert [each.label for each in recogniser.run("b b c a a")] == [
        "Leg",
        "Leg",
        "Rest",
        "Leg",
        "Leg",
    ]


def test_the_network_has_a_node_for_each_channel(run, write):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import XMLBIFReader

    grammar = write("g.scfg", TWO + "S -> left & lift [0.4] | sink")
    written = run("compile", grammar, "--emit", "hbn", "--window", 1).out
    network = VariableElimination(XMLBIFReader(string=written).get_model())
    found = network.query(
        ["Activity"], {"Step_1_1": "left", "Step_1_2": "lift"}, show_progress=False
    )
    assert found.values[0] == pytest.approx(0.4 * 0.9 * 0.8 / (0.4 * 0.9 * 0.8 + 0.6 * 0.2 / 3))


def test_the_commands_speak_of_channels(run, write, tmp_path):
    grammar = write(
        "g.scfg", RING + CLIMB + "%every 1s\nS -> rotate(L(n))\nL(d) -> d & (lift [0.9] | sink)+@4s"
    )
    [record] = run("parse", grammar, "--text", "e&lift e", "--next", "--fill", "--json").records
    assert record["next"] == pytest.approx(
        {"n": 0, "e": 0.75, "s": 0, "w": 0, "sink": 0.075, "lift": 0.675}
    )
    assert all(step.count("&") == 1 for step in run("sample", grammar).out.split())
    assert run("report", grammar, "-o", "r.html").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(each in page for each in ("0.75", "0.9", "goes on"))
