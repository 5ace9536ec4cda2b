"""What six measures of five bands cost to parse, against one."""

import time

import numpy as np

import scfgc

STEPS = 200_000


def grammar(measures):
    """Each state names every channel: by a band, by a mixture of two, or by ruling one out."""
    lines = [
        f'%measure column "c{at}": '
        + " < ".join(f"b{at}_{n} < {n}" for n in range(4))
        + f" < b{at}_4"
        for at in range(measures)
    ]
    for name, side in {"A": "b{0}_0", "B": "(b{0}_1 [0.7] | b{0}_2)", "C": "!b{0}_4"}.items():
        lines.append(f"{name} -> " + " & ".join(map(side.format, range(measures))) + "+@0.9")
    return "\n".join(["S -> (A | B | C)+@0.99", *lines])


def seconds(measures):
    generator, text = np.random.default_rng(0), grammar(measures)
    bands = generator.integers(0, 5, (STEPS, measures)).tolist()
    inputs = {
        "text": ["&".join(f"b{at}_{n}" for at, n in enumerate(step)) for step in bands],
        "likelihoods": generator.random((STEPS, 5 * measures)),
    }

    def timed(parser, steps):
        started = time.process_time()
        assert np.isfinite(parser.log_prob(steps))
        return time.process_time() - started

    found, parser = {}, scfgc.compile(text)
    for kind, steps in inputs.items():
        found[kind] = np.median([timed(parser, steps) for _ in range(9)])
    found["text, new parser"] = np.median(
        [timed(scfgc.compile(text), inputs["text"]) for _ in range(5)]
    )
    return found


def main():
    one, six = seconds(1), seconds(6)
    for kind in one:
        print(f"{kind}: {one[kind]:.3f} s and {six[kind]:.3f} s, {six[kind] / one[kind]:.2f} times")


if __name__ == "__main__":
    main()
