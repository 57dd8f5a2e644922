"""The seeds of a property test. TENON_SEEDS=START:STOP asks for a longer run."""

import os


def seeds(usual_count):
    return range(*map(int, os.environ.get("TENON_SEEDS", f"0:{usual_count}").split(":")))
