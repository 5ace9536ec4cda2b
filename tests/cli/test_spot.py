def test_spot_reads_sequences_with_the_options_of_the_other_commands(run, write):
    grammar = write("knock.scfg", "%terminals tap rest talk\nKnock -> tap tap rest tap tap")
    steps = ["talk", "rest", "tap", "tap", "rest", "tap", "tap", "talk"]
    log = write("log.csv", "door,sound\n" + "".join(f"4,{step}\n" for step in steps))
    options = ("--case", "door", "--activity", "sound", "--min-score", 3, "--json")
    [find] = run("spot", grammar, log, *options).records
    assert (find["id"], find["start"], find["stop"]) == ("4", 3, 7)
