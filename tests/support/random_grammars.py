"""Seeded grammars with empty rules, cycles, left recursion, all the sugar and every directive."""

import random
from dataclasses import asdict

from support import reference_additions
from support.reference import Spec, total_weight
from support.reference_additions import RichSpec


def random_spec(seed):
    generator = random.Random(seed)
    while True:
        spec = _draw(generator)
        # Those that end quickly, so that the reference's iteration settles.
        total = total_weight(spec, rounds=120)
        if total and (spec.normalize == "global" or abs(total - 1) < 1e-11):
            return spec


def _draw(generator):
    def sometimes(value, chance=0.2, otherwise=None):
        return value if generator.random() < chance else otherwise

    def rate():
        return generator.randint(1, 7) / 10

    spec = Spec(
        rules={},
        ring=list("abcd"[: generator.randint(3, 4)]),
        extra=sometimes(["k"], otherwise=[]),
        normalize=generator.choice([None, None, "local", "global"]),
        rotation=sometimes(True, 0.15),
        mirror=sometimes(True, 0.15),
        noise=sometimes((generator.choice(["uniform", "exponential"]), rate()), 0.4),
        confuse=sometimes({"a": {"b": rate(), "c": 0.2}}, otherwise={}),
        missing=sometimes(rate()),
        still=sometimes(rate()),
        dropped=sometimes(rate(), otherwise=0.0),
        spurious=sometimes(rate(), otherwise=0.0),
        repeat=sometimes(rate(), otherwise=0.0),
    )
    names = list("SABC"[: generator.randint(1, 4)])
    sugar = generator.choice([0, 0.15, 0.3])
    # Grammars that recur only at one end take their own roads through the compiler.
    end = generator.choice([None, None, 0, -1])

    def item(depth):
        if depth < 2 and generator.random() < sugar:
            inner = item(depth + 1)
            least = generator.randint(0, 2)
            return generator.choice(
                [
                    ("group", choice(depth + 1)),
                    ("cycle", [inner, *(item(depth + 1) for _ in range(least))], rate()),
                    ("least", inner, least, rate()),
                    ("maybe", inner, rate()),
                    ("between", inner, least, least + generator.randint(0, 2)),
                ]
            )
        if end is None and generator.random() < 0.4:
            return ("n", generator.choice(names))
        return ("t", generator.choice(spec.terminals))

    def choice(depth):
        bodies = {}
        for _ in range(generator.randint(1, 4)):
            items = [item(depth) for _ in range(generator.choice([0, 1, 1, 1, 2, 2, 3]))]
            if end is not None and items and not depth and generator.random() < 0.6:
                items[end] = ("n", generator.choice(names))
            bodies[" ".join(map(_item_text, items))] = items
        weights = [generator.randint(1, 9) for _ in bodies]
        total = {None: sum(weights), "local": 1, "global": 16}[spec.normalize]
        return [
            (items, weight / total) for items, weight in zip(bodies.values(), weights, strict=True)
        ]

    spec.rules = {name: choice(0) for name in names}
    return spec


def random_rich_spec(seed):
    """One with measures, units, templates and operators too."""
    generator = random.Random(seed)
    while True:
        spec = _draw_rich(generator)
        total = reference_additions.total_weight(spec, rounds=40)
        if total and (spec.normalize == "global" or abs(total - 1) < 1e-11):
            return spec


def _draw_rich(generator):
    spec, chance, pick = RichSpec(**asdict(_draw(generator))), generator.random, generator.choice
    measures = [("turn", ["l", "m", "r"], pick([0, 0.2])), ("speed", ["slow", "fast"], 0.05)]
    spec.measures = generator.sample(measures, pick([0, 1, 2, 2]))
    spec.repeat *= not spec.measures
    spec.parameters = {"T": pick([1, 2])}

    def choice(bodies):
        bodies = list({repr(items): items for items in bodies}.values())
        weights = [generator.randint(1, 9) for _ in bodies]
        total = {None: sum(weights), "local": 1, "global": 16}[spec.normalize]
        return [(items, weight / total) for items, weight in zip(bodies, weights, strict=True)]

    def side(own):
        one, mixture = ("t", pick(own)), choice([[("t", pick(own))] for _ in range(3)])
        named = [("n", "One")] * (own == spec.channels[-1])
        found = pick(
            [one, ("group", mixture), ("not", [*{pick(own): 0, own[0]: 0}][: len(own) - 1]), *named]
        )
        return pick([found, found, ("mirror", found), ("rotate", found, 1)])

    def step():
        channels = generator.sample(spec.channels, len(spec.channels))
        if len(channels) > 2 and chance() < 0.2:
            spec.crosses = True
            either = choice([[side(channels[0])], [side(channels[1])], [("any",)]])
            return ("both", [("group", either), side(channels[2])])
        if len(channels) > 1 and chance() < 0.5:
            return ("both", [side(own) for own in channels[: pick([2, 3])]])
        return ("any",) if chance() < 0.2 else side(channels[0])

    def item(owner, depth=0):
        kind, own = chance(), [("parameter", at) for at in range(spec.parameters.get(owner, 0))]
        if depth > 1 or kind < 0.3:
            return pick([step(), *own])
        if kind < 0.45:
            return ("call", "T", own[::-1]) if own else ("n", pick("SA"))
        if kind < 0.6 and not own:
            return ("call", "T", [item(owner, depth + 1) for _ in range(spec.parameters["T"])])
        inner = item(owner, depth + 1)
        return pick(
            [
                ("rotate", inner, pick([None, 1, -1, 2])),
                ("mirror", inner),
                ("shuffle", [inner, *(step() for _ in range(pick([0, 1, 2])))]),
                ("lasts", step(), pick([0, 1, 3]), None, pick([4, 7])),
                ("lasts", step(), 2, 4, None),
                ("maybe", inner, 0.4),
            ]
        )

    spec.rules = {
        name: choice([[item(name) for _ in range(pick([1, 1, 2]))] for _ in range(pick([2, 3]))])
        for name in "SAT"
    }
    spec.rules["One"] = choice([[("t", each)] for each in spec.channels[-1][:2]])
    return spec


def random_rich_steps(spec, generator, length):
    channels = [spec.symbols, *spec.channels[1:]]

    def step(soft):
        some = generator.sample(channels, generator.randint(1, len(channels)))
        if soft:
            return {
                each: generator.random() * 3 for own in some for each in generator.sample(own, 2)
            }
        return "&".join(map(generator.choice, some)) if generator.random() < 0.85 else None

    softness = generator.choice([0, 0.5])
    return [step(generator.random() < softness) for _ in range(length)]


def random_steps(spec, generator, length):
    def step():
        kind = generator.random()
        if kind < 0.6:
            return generator.choice(spec.symbols)
        if kind < 0.75:
            return None
        return {symbol: generator.random() * 3 for symbol in generator.sample(spec.symbols, 3)}

    if generator.random() < 0.3:
        return [generator.choice([*spec.symbols, None]) for _ in range(length)]
    return [step() for _ in range(length)]


def source_text(spec):
    invariance = "rotation " * bool(spec.rotation) + "mirror" * bool(spec.mirror)
    confusions = [
        f"%confuse {true} -> " + " | ".join(f"{seen} [{p}]" for seen, p in row.items())
        for true, row in spec.confuse.items()
    ]
    lines = [
        "%directions " + " ".join(spec.ring),
        spec.extra and "%terminals " + " ".join(spec.extra),
        spec.still is not None and f"%still s {spec.still}",
        spec.normalize and "%normalize " + spec.normalize.replace("local", ""),
        invariance and f"%invariant {invariance}",
        spec.noise and "%noise {} {}".format(*spec.noise),
        *confusions,
        spec.missing is not None and f"%missing x {spec.missing}",
        spec.dropped and f"%dropped {spec.dropped}",
        spec.spurious and f"%spurious {spec.spurious}",
        spec.repeat and f"%repeat {spec.repeat}",
    ]
    heads = {}
    if isinstance(spec, RichSpec):
        edges = {2: "{} < 1.5 < {}", 3: "{} < -2 < {} < 2 < {}"}
        lines += [f"%measure {s}: {edges[len(b)].format(*b)} [{p}]" for s, b, p in spec.measures]
        lines.append(f"%every {spec.every}s")
        heads = {n: f"{n}({', '.join('uv'[:count])})" for n, count in spec.parameters.items()}
    rules = [f"{heads.get(n, n)} -> {_choice_text(choice)}" for n, choice in spec.rules.items()]
    lines += (rule.replace("RING", str(len(spec.ring))) for rule in rules)
    return "\n".join(filter(None, lines)) + "\n"


def _choice_text(choice):
    return " | ".join(
        f"{' '.join(map(_item_text, items))} [{weight!r}]" for items, weight in choice
    )


def _item_text(item):
    def atom(inner):
        text = _item_text(inner)
        return text if inner[0] in ("t", "n", "group") else f"({text})"

    match item:
        case ("t" | "n", name):
            return name
        case ("any",):
            return "."
        case ("parameter", place):
            return "uv"[place]
        case ("not", symbols):
            return f"!({' | '.join(symbols)})" if symbols[1:] else f"!{symbols[0]}"
        case ("both", sides):
            return " & ".join(map(_item_text, sides))
        case ("call", name, arguments):
            return f"{name}({', '.join(map(_item_text, arguments))})"
        case ("mirror", inner) | ("rotate", inner, None):
            return f"{item[0]}({_item_text(inner)})"
        case ("rotate", inner, places):
            return f"rotate({_item_text(inner)}, {360 * places}/RING)"
        case ("shuffle", items):
            return f"shuffle({' '.join(map(_item_text, items))})"
        case ("lasts", inner, least, most, None):
            return f"{_item_text(inner)}{{{least}s,{1000 * most}ms}}"
        case ("lasts", inner, least, _, mean):
            return _item_text(inner) + (f"{{{least}s,}}" if least else "*") + f"@{mean}s"
        case ("group", choice):
            return f"({_choice_text(choice)})"
        case ("cycle", items, p):
            return f"cycle({' '.join(map(_item_text, items))})@{p}"
        case ("least", inner, count, p):
            return f"{atom(inner)}{['*', '+', '{2,}'][count]}@{p}"
        case ("maybe", inner, p):
            return f"{atom(inner)}?@{p}"
        case ("between", inner, least, most):
            return atom(inner) + (f"{{{least}}}" if least == most else f"{{{least},{most}}}")
