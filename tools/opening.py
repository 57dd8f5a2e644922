"""The model or the plan that a subcommand is to run, and its inputs."""

import sys
from argparse import Namespace

import tenon
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.runtime.model import CompiledModel
from tenon.runtime.plan_file import is_plan
from tenon.runtime.signature import Signature
from tenon.tools import flags
from tenon.tools.feeds import one_feed


def open_model(args: Namespace) -> tuple[CompiledModel, dict[str, Array]]:
    if is_plan(args.model) or args.model.suffix == ".plan":
        if args.wrt or args.of or args.precision:
            raise TenonError("a plan is built already: give --wrt, --of and --precision to `build`")
        model = tenon.load_plan(args.model, args.backend, device=args.device)
        return model, feed_for(args, model.signature)
    module = flags.load_module(args)
    feed = feed_for(args, signature := flags.signature_of(module))
    model = tenon.compile(
        module,
        args.backend,
        dims=flags.given_dims(args, signature),
        precision=args.precision,
        device=args.device,
        progress=True,
    )
    return model, feed


def feed_for(args: Namespace, signature: Signature) -> dict[str, Array]:
    feed, made_up = one_feed(args, signature)
    if made_up:
        inputs = ", ".join(f"{name} {list(feed[name].shape)}" for name in made_up)
        print(f"tenon: made up random values for {inputs}", file=sys.stderr)
    return feed
