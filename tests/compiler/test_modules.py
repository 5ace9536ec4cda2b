import ast
import os
import subprocess
import sys
from collections import Counter

import pytest
from support.cases import close
from support.modules import import_file

import scfgc

SQUARE = -6.1688204488


def python(code, folder, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_output_is_the_same_under_every_hash_seed(write, tmp_path):
    write(
        "g.scfg", "%repeat 0.3\n%dropped 0.1\nS -> A | B | a S b [0.1]\nA -> n | B c\nB -> n | A d"
    )
    code = (
        "import scfgc; from scfgc.compiler.exports.module import write_module\n"
        "print(scfgc.load('g.scfg').best_tree('n'), write_module({'g': scfgc.check('g.scfg')}))"
    )
    assert len({python(code, tmp_path, PYTHONHASHSEED=seed) for seed in "123"}) == 1


def test_a_module_loads_only_the_runtime(run, tmp_path):
    run("compile", "intent/rectangle", "-o", "shape.py")
    loaded = python(
        "import shape, sys; shape.parser.best_tree('abcd'); print(*sys.modules)", tmp_path
    )
    assert not {"lark", "jinja2", "typer", "scfgc.compiler", "scfgc.language"} & set(loaded.split())
    assert str(tmp_path.anchor + tmp_path.parts[1]) not in (tmp_path / "shape.py").read_text()


@pytest.mark.parametrize("with_numba", [False, True])
def test_a_standalone_module_needs_numpy_alone(run, tmp_path, with_numba):
    run("compile", "intent/rectangle", "-o", "shape.py", "--standalone")
    absent = ["scfgc", "lark", "jinja2", "typer"] + ["numba"] * (not with_numba)
    code = (
        f"import pickle, sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "from shape import parser\n"
        "print(pickle.loads(pickle.dumps(parser)).log_prob('aabbccdd'), bool(sys.modules['numba']))"
    )
    log_prob, compiled = python(code, tmp_path, SCFGC_JIT="always").split()
    assert (float(log_prob), compiled) == (close(SQUARE), str(with_numba))


def test_the_runtimes_files_can_share_one_namespace(run):
    tree = ast.parse(run("compile", "lobby", "--standalone").out)
    names = Counter(
        node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            stored = (
                n
                for n in ast.walk(node)
                if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            )
            names.update({name.id for name in stored})
    assert [name for name, count in names.items() if count > 1] == ["LAYOUT"]
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level]


def test_another_layout_recompiles_from_the_source_text(run, write):
    text = run("compile", "intent/rectangle").out
    old = write(
        "old.py",
        text[: text.index("TABLES = {")] + "LAYOUT = 0\nTABLES = {}\n" + text.splitlines()[-1],
    )
    assert import_file(old).parser.log_prob("aabbccdd") == close(SQUARE)
    assert scfgc.load(old).log_prob("aabbccdd") == close(SQUARE)


def test_a_later_format_is_refused(run, write):
    module = write("new.py", run("compile", "lobby").out.replace("FORMAT = 1", "FORMAT = 99"))
    with pytest.raises(scfgc.InputError, match="upgrade"):
        scfgc.load(module)


def test_nothing_is_written_for_a_bad_grammar_or_over_the_source(run, write, tmp_path):
    assert run("compile", write("bad.scfg", "S -> S"), "-o", "out.py").status == 1
    assert not (tmp_path / "out.py").exists()
    part = write("_part.scfg", "T -> a")
    assert run("compile", write("g.scfg", '%include "_part.scfg"\nS -> T'), "-o", part).status == 2
    assert part.read_text() == "T -> a"
