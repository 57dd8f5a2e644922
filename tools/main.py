"""The `tenon` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence

from tenon.dialects.errors import TenonError

COMMANDS = {
    "run": "run a model or a plan",
    "build": "build a plan, a bare engine or a Triton model repository",
    "explain": "show a model's shapes and conditions, and what runs where",
    "check": "compare a back end with NumPy, and find the first node that differs",
    "bench": "measure latency, and time by node",
}

FAILED, INTERRUPTED = 1, 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(arguments[0] if arguments else None).parse_args(arguments)
        return args.run(args) or 0
    except (TenonError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        if argv is None:  # A build may take a while to stop; a second Ctrl-C need not wait.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        print("interrupted", file=sys.stderr)
        return INTERRUPTED


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Imports only the chosen subcommand, so that `tenon --help` answers at once."""
    parser = argparse.ArgumentParser(
        prog="tenon", description="Puts models, and their gradients, on TensorRT."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"tenon.tools.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
