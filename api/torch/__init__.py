"""PyTorch modules whose forward and backward passes both run through Tenon."""

from importlib.util import find_spec

from tenon.dialects.errors import TenonError

if not (find_spec("torch") and find_spec("onnxscript")):
    raise TenonError("tenon.torch needs PyTorch and onnxscript: install xdsl-tenon[torch]")

import torch

# 2.8 would let gradients through `no_grad`, and 2.9 fails on many dynamic shapes.
if torch.__version__ < "2.11":
    raise TenonError(f"tenon.torch needs PyTorch 2.11 or later, not {torch.__version__}")

from tenon.torch.module import CompiledModule, compile

__all__ = ["CompiledModule", "compile"]
