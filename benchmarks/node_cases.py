"""Counts ONNX's node cases by outcome, and lists those that are not right by reason."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.node_suite import TARGETS, node_cases, run_case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex for the cases' names")
    parser.add_argument("--target", choices=TARGETS, default="numpy")
    arguments = parser.parse_args()
    counts, names_by_outcome = Counter(), defaultdict(list)
    for name, case in node_cases().items():
        if re.search(arguments.pattern, name):
            outcome = run_case(case, arguments.target)
            counts[outcome.kind] += 1
            names_by_outcome[outcome].append(name.removeprefix("test_"))
    for (kind, reason), names in sorted(names_by_outcome.items()):
        if kind != "right":
            print(f"{kind} x{len(names)}: {reason}\n    {' '.join(names[:4])}")
    print(f"{counts.total()} cases:", ", ".join(f"{n} {kind}" for kind, n in counts.most_common()))
    return 1 if counts["wrong"] or counts["crash"] else 0


if __name__ == "__main__":
    sys.exit(main())
