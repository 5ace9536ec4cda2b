import pytest

HARBOUR = '{"type": "Point", "coordinates": [-3.0, 56.0]}'


@pytest.mark.parametrize("command", ["segment", "spot", "compile"])
def test_a_grammars_geometry_is_never_written_over(command, run, write):
    harbour = write("site/harbour.geojson", HARBOUR)
    write(
        "site/g.scfg", '%measure distance to "harbour.geojson": near < 200 < far\nS -> near+ far+'
    )
    write("boat.csv", "t,lat,lon\n" + "".join(f"{t},{56 + t / 5000},-3\n" for t in range(20)))
    inputs = [] if command == "compile" else ["boat.csv"]
    outcome = run(command, "site/g.scfg", *inputs, "-o", "site/harbour.geojson")
    assert (outcome.status, harbour.read_text()) == (2, HARBOUR)
    assert "is an input of this command" in outcome.err


def test_a_clash_of_flags_names_only_those_that_were_given(run):
    outcome = run("classify", "intent", "-", "--live", "--fill", "--next")
    assert outcome.status == 2
    assert outcome.err.startswith("error: --live cannot be used with --fill or --next, as ")
