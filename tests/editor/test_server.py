"""Drives the real language server, as an editor does."""

import json
import queue
import subprocess
import sys
import threading
from itertools import count, islice

import pytest

from scfgc.compiler.pipeline import check_text
from scfgc.editor.examples import example


class Editor:
    def __init__(self, root, encodings=("utf-16",)):
        command = [sys.executable, "-m", "scfgc", "lsp", "--stdio"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.inbox, self.serials, self.texts = queue.Queue(), count(), {}
        threading.Thread(target=self.listen, daemon=True).start()
        capabilities = {"general": {"positionEncodings": list(encodings)}}
        self.ask("initialize", processId=None, rootUri=root.as_uri(), capabilities=capabilities)
        self.send(method="initialized", params={})

    def listen(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            self.inbox.put(json.loads(self.process.stdout.read(int(header.split(b":")[1]))))

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, wanted):
        while not wanted(message := self.inbox.get(timeout=60)):
            pass
        return message

    def ask(self, method, **params):
        self.send(id=(serial := next(self.serials)), method=method, params=params or None)
        answer = self.wait_for(lambda message: message.get("id") == serial)
        return answer.get("error") or answer["result"]

    def type(self, uri, text):
        document = {"uri": uri, "version": next(self.serials)}
        if uri in self.texts:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send(method="textDocument/didChange", params=change)
        else:
            document |= {"languageId": "scfg", "text": text}
            self.send(method="textDocument/didOpen", params={"textDocument": document})
        self.texts[uri] = text
        return uri

    def close(self, uri):
        del self.texts[uri]
        self.send(method="textDocument/didClose", params={"textDocument": {"uri": uri}})

    def diagnostics(self, uri, *codes):
        """Wait until the file has just these."""

        def wanted(message):
            params = message.get("params", {})
            return params.get("uri") == uri and [d["code"] for d in params["diagnostics"]] == [
                *codes
            ]

        return self.wait_for(wanted)["params"]["diagnostics"]

    def at(self, method, uri, line, character, **more):
        position = {"line": line, "character": character}
        return self.ask(
            f"textDocument/{method}", textDocument={"uri": uri}, position=position, **more
        )

    def hover(self, *place):
        return self.at("hover", *place)["contents"]["value"]

    def quit(self):
        self.ask("shutdown")
        self.send(method="exit")
        self.process.stdin.close()
        assert self.process.wait(60) == 0


def corners(span):
    return tuple(span[end][key] for end in ("start", "end") for key in ("line", "character"))


def edited(text, edits):
    data = text.encode("utf-16-le")
    starts = [0] + [at + 2 for at in range(0, len(data), 2) if data[at : at + 2] == b"\n\0"]
    for edit in sorted(edits, key=lambda each: corners(each["range"]), reverse=True):
        line, column, last_line, last_column = corners(edit["range"])
        before, after = (
            data[: starts[line] + 2 * column],
            data[starts[last_line] + 2 * last_column :],
        )
        data = before + edit["newText"].encode("utf-16-le") + after
    return data.decode("utf-16-le")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    started = Editor(tmp_path_factory.getbasetemp())
    try:
        yield started
        started.quit()
    finally:
        started.process.kill()


@pytest.fixture
def editor(running):
    yield running
    for uri in list(running.texts):
        running.close(uri)


def test_measures_and_templates(editor):
    lines = [
        "%measure speed in kn: slow<2<fast",
        "S -> Leg(slow) !slow",
        "Leg(d) -> d [0.75] | d d",
    ]
    uri = editor.type("untitled:measures", "\n".join(lines))
    assert editor.hover(uri, 1, 10).startswith("A band of `speed`: below 2 kn. It is seen as:")
    assert "Leg(d) -> d   [0.75]\n        | d d [0.25]" in editor.hover(uri, 1, 6)
    assert corners(editor.at("definition", uri, 1, 10)[0]["range"]) == (0, 22, 0, 26)
    renamed = editor.at("rename", uri, 1, 10, newName="idle")["changes"][uri]
    assert edited(editor.texts[uri], renamed) == editor.texts[uri].replace("slow", "idle")
    assert "already used" in editor.at("rename", uri, 1, 10, newName="d")["message"]
    for place, word in {(0, 9): "climb", (0, 18): "km/h", (2, 10): "d", (1, 5): "fast"}.items():
        assert word in [each["label"] for each in editor.at("completion", uri, *place)]


def test_diagnostics_follow_typing_and_count_utf16_units(editor):
    text = "# \u2028 is no line break\r\nS -> '😀' Trun [0,5] | 'b'\r\nTurn -> 'e'\r\n"
    uri = editor.type("untitled:Untitled-1", text)
    typo, comma = editor.diagnostics(uri, "E009", "E002")
    assert corners(typo["range"]) == (1, 10, 1, 14)
    assert "did you mean `Turn`?" in typo["message"]
    actions = editor.ask(
        "textDocument/codeAction",
        textDocument={"uri": uri},
        range=comma["range"],
        context={"diagnostics": []},
    )
    guess, sure, everything = (each["edit"]["changes"][uri] for each in actions)
    assert "Trun [0.5]" in edited(text, everything)
    editor.type(uri, edited(text, guess + sure))
    assert editor.texts[uri] == text.replace("Trun [0,5]", "Turn [0.5]")
    assert editor.diagnostics(uri) == []


def test_an_editor_may_count_bytes(tmp_path):
    editor = Editor(tmp_path, ["utf-8"])
    uri = editor.type("untitled:1", "S -> '😀é' T")
    assert corners(editor.diagnostics(uri, "E009")[0]["range"]) == (0, 14, 0, 15)
    editor.quit()


def test_includes_come_from_unsaved_buffers_first(editor, write):
    part = write("my parts/_part.scfg", "T -> a [0.2] | b [0.2]").as_uri()
    text = '%include "my parts/_part.scfg"\nS -> T'
    main = editor.type(write("main.scfg", "").as_uri(), text)
    assert "sums to 0.4" in editor.diagnostics(main, "E007")[0]["message"]
    editor.type(part, "\nT -> a")
    assert editor.diagnostics(main) == []
    [place] = editor.at("definition", main, 1, 6)
    assert (place["uri"], corners(place["range"])) == (part, (1, 0, 1, 1))
    assert [each["uri"] for each in editor.at("definition", main, 0, 12)] == [part]
    editor.close(part)
    assert editor.diagnostics(part, "E011")
    editor.close(main)
    assert editor.diagnostics(part) == []


def test_formatting(editor):
    def edits(text):
        document = {"uri": editor.type("untitled:1", text)}
        options = {"tabSize": 4, "insertSpaces": True}
        return editor.ask("textDocument/formatting", textDocument=document, options=options)

    text = "S->'😀'[0.5]|'bcd' [0.5] #😀"
    assert edited(text, edits(text)) == "S -> '😀'  [0.5]  #😀\n   | 'bcd' [0.5]\n"
    assert edits("S->(a") is None


def test_rename_reaches_every_grammar_that_shares_the_name(editor, write):
    texts = {
        "set/_part.scfg": "%terminals a 'Leg'\n%confuse a -> Leg [0.1]\nLeg -> a+",
        "set/one.scfg": "%include '_part.scfg'\n%start Leg\nS -> 'Leg' (Leg | a)  # Leg",
        "far/two.scfg": "%include '../set/_part.scfg'\nS -> cycle(Leg a)",
        "set/apart.scfg": "# includes nothing\nS -> Leg\nLeg -> a",
    }
    uris = {name: write(name, text).as_uri() for name, text in texts.items()}
    one = editor.type(uris["set/one.scfg"], texts["set/one.scfg"])
    for declarations, total in ((True, 4), (False, 3)):
        context = {"includeDeclaration": declarations}
        assert len(editor.at("references", one, 2, 13, context=context)) == total
    changes = editor.at("rename", one, 2, 13, newName="Side")["changes"]
    assert [edited(text, changes.get(uris[name], [])) for name, text in texts.items()] == [
        "%terminals a 'Leg'\n%confuse a -> Leg [0.1]\nSide -> a+",
        "%include '_part.scfg'\n%start Side\nS -> 'Leg' (Side | a)  # Leg",
        "%include '../set/_part.scfg'\nS -> cycle(Side a)",
        texts["set/apart.scfg"],
    ]
    changes = editor.at("rename", one, 2, 7, newName="'foot'")["changes"]
    assert edited(texts["set/_part.scfg"], changes[uris["set/_part.scfg"]]) == (
        "%terminals a 'foot'\n%confuse a -> foot [0.1]\nLeg -> a+"
    )


@pytest.mark.parametrize(
    ("text", "new", "words"),
    [
        ("S -> T\nT -> a", "a", "already used"),
        ("S -> T\nT -> a", "two words", "not a name"),
        ("S -> T\nT -> a", "ε", "not a name"),
        ("S -> a", "A", "lower-case"),
        ("S -> T\nT -> (a T", "U", "syntax"),
    ],
)
def test_a_rename_that_would_change_the_meaning_is_refused(editor, text, new, words):
    uri = editor.type("untitled:1", text)
    assert words in editor.at("rename", uri, 0, 5, newName=new)["message"]


def test_hover(editor):
    text = (
        "%directions n e s w\n%noise uniform 0.3\n%normalize\n"
        "S -> n S s [1] | e{2} | [2]\nUnused -> w+@0.75"
    )
    uri = editor.type("untitled:1", text)
    assert editor.hover(uri, 3, 7) == (
        "```scfg\nS -> n S s [0.25]\n   | e{2}  [0.25]\n   | ε     [0.5]\n```\n\n"
        "Expected length: 1.33333\n\nExample:\n\n```scfg\ne e\n```"
    )
    assert "Expected length: 4\n" in editor.hover(uri, 4, 0)
    assert all(words in editor.hover(uri, 3, 17) for words in ("90 degrees", "e [0.7]"))
    assert "%noise uniform 0.1" in editor.hover(uri, 1, 2)
    editor.type(uri, "S -> a [0.1] | b [0.1]")
    assert "unknown" in editor.hover(uri, 0, 0)
    editor.type(uri, "%normalize global\nS -> S S [0.6] | a [0.4]")
    assert "S S [0.4]" in editor.hover(uri, 1, 0)


def test_hover_in_a_file_that_is_only_for_including(editor, tmp_path):
    uri = editor.type((tmp_path / "_part.scfg").as_uri(), "T -> a\nU -> T T b")
    assert "a a b" in editor.hover(uri, 1, 0)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("T -> ", "S Turn T 'a' 'b' ε cycle rotate mirror shuffle"),
        ("T -> 'a' '", "'a' 'b'"),
        ("%start Tu", "S Turn"),
        ("%noise ", "exponential uniform"),
        ('%include "', '"_part.scfg"'),
        ("# T", ""),
        ("T -> a [0.", ""),
    ],
)
def test_completion(editor, write, line, offered):
    write("_part.scfg", "")
    uri = editor.type(write("g.scfg", "").as_uri(), f"S -> Turn 'b'\nTurn -> 'a'\n{line}")
    assert [each["label"] for each in editor.at("completion", uri, 2, len(line))] == offered.split()


def test_completing_a_directive_replaces_what_is_typed(editor):
    items = editor.at("completion", editor.type("untitled:1", "%dir"), 0, 4)
    [edit] = [each["textEdit"] for each in items if each["label"] == "%directions"]
    assert edited("%dir", [edit]) == "%directions"


def test_the_outline(editor):
    uri = editor.type("untitled:1", "S -> T\nT -> a\nT -> (b")
    symbols = editor.ask("textDocument/documentSymbol", textDocument={"uri": uri})
    assert [each["name"] for each in symbols] == ["S", "T"]


def test_examples_of_vast_derivations_are_cheap():
    doubling = "\n".join(f"{n}{k} -> {n}{k + 1} {n}{k + 1}" for n in "AE" for k in range(200))
    grammar = check_text(f"S -> E0 A0\n{doubling}\nA200 -> a\nE200 -> ε\nL -> a L").grammar
    assert list(islice(example(grammar, "S"), 3)) == ["a"] * 3
    assert (list(example(grammar, "E0")), example(grammar, "L")) == ([], None)


def test_without_pygls_the_message_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    outcome = run("lsp")
    assert outcome.status == 2
    assert "scfgc[lsp]" in outcome.err
