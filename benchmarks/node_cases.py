"""Counts ONNX's node cases by outcome, and lists those that are not right by reason."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.node_suite import TARGETS, node_cases, run_case


def by_reason(outcomes):
    """The names of the cases that are not right, under their outcomes."""
    names = defaultdict(list)
    for name, outcome in outcomes.items():
        if outcome.kind != "right":
            names[outcome].append(name.removeprefix("test_"))
    return sorted(names.items(), key=lambda entry: (entry[0].kind, -len(entry[1]), entry[0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex for the cases' names")
    parser.add_argument("--target", choices=TARGETS, default="numpy")
    parser.add_argument("--dynamic", action="store_true", help="give the inputs named dims")
    arguments = parser.parse_args()
    outcomes = {
        name: run_case(case, arguments.target, arguments.dynamic)
        for name, case in node_cases().items()
        if re.search(arguments.pattern, name)
    }
    for (kind, reason), names in by_reason(outcomes):
        print(f"{kind} x{len(names)}: {reason}\n    {' '.join(names[:4])}")
    counts = Counter(outcome.kind for outcome in outcomes.values())
    print(f"{counts.total()} cases:", ", ".join(f"{n} {kind}" for kind, n in counts.most_common()))
    return 1 if counts["wrong"] or counts["crash"] else 0


if __name__ == "__main__":
    sys.exit(main())
