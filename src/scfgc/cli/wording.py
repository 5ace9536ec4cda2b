"""The parts of a result that several commands put into words."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .console import table

if TYPE_CHECKING:
    from ..activity.scoring import Score

_WORTH_SHOWING = 0.0005
_MOST_SHOWN = 5


def describe_chances(chances: Mapping[str, float]) -> str:
    likeliest = sorted(chances.items(), key=lambda pair: -pair[1])[:_MOST_SHOWN]
    shown = [pair for pair in likeliest if pair[1] >= _WORTH_SHOWING] or likeliest[:1]
    return ", ".join(f"{name} {chance:.3f}" for name, chance in shown)


def describe_orientation(orientation: Mapping[str, Any] | None) -> str:
    if not orientation:
        return ""
    return (
        f", {'mirrored and ' * orientation['mirrored']}turned {orientation['rotation']:g} degrees"
    )


def describe_predictions(record: Mapping[str, Any]) -> Iterator[str]:
    if record.get("next") is not None:
        yield "  next: " + describe_chances({**record["next"], "(end)": record["end"]})
    if record.get("filled"):
        yield "  filled: " + " ".join(max(step, key=step.get) for step in record["filled"])


def describe_sizes(record: Mapping[str, Any]) -> list[str]:
    notes, seconds = [], record["duration"]
    if seconds is not None:
        minutes, rest = divmod(round(seconds), 60)
        notes.append(f"{minutes} min {rest} s" if minutes else f"{seconds:.3g} s")
    for key, form in (("length", ""), ("turned", "+"), ("climbed", "+")):
        if (size := record[key]) is not None:
            small = key == "length" and size < 100
            notes.append(f"{key} {size:.3g}" if small else f"{key} {round(size):{form}}")
    return notes


def describe_part(record: Mapping[str, Any]) -> str:
    if "reason" in record:
        return f"{record['id']}: no parts: {record['reason']}"
    inside = f" in {record['parent']}" if record["parent"] else ""
    notes = [f"from {record['start']} to {record['stop']}", *describe_sizes(record)]
    notes.append(f"probability {record['probability']:.3f}")
    return f"{record['id']}: {record['part']} {record['index']}{inside} {', '.join(notes)}"


def describe_scores(scores: Mapping[str, "Score"], noun: str, labelled: str) -> str:
    def rate(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    rows = ((name, rate(each.precision), rate(each.recall), *each) for name, each in scores.items())
    return table([(noun, "precision", "recall", labelled, "found", "correct"), *rows])


def split_names(names: str | None) -> list[str] | None:
    return None if names is None else names.replace(",", " ").split()


def describe_classification(record: Mapping[str, Any]) -> str:
    name = f"{record['id']}"
    if "step" in record:
        name += " finished" if record.get("finished") else f" step {record['step']}"
    outcome = f"no answer: {record.get('reason')}"
    if best := record["best"]:
        rivals = {
            model: chance
            for model, chance in record["posterior"].items()
            if model != best and chance >= _WORTH_SHOWING
        }
        outcome = f"{best} {record['posterior'][best]:.3f}{describe_orientation(record.get('orientation'))}"
        outcome += f" ({describe_chances(rivals)})" if rivals else ""
    if "beam" in record:
        outcome += f", within a beam of {record['beam']:g}"
    sensors = [
        f"  {sensor}: {describe_chances(own)}" for sensor, own in record.get("sensors", {}).items()
    ]
    return "\n".join([f"{name}: {outcome}", *sensors, *describe_predictions(record)])
