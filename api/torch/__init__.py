"""PyTorch modules whose forward and backward passes both run through Tenon."""

from importlib.util import find_spec

from tenon.dialects.errors import TenonError

if not (find_spec("torch") and find_spec("onnxscript")):
    raise TenonError("tenon.torch needs PyTorch and onnxscript: install xdsl-tenon[torch]")

from tenon.torch.module import CompiledModule, compile

__all__ = ["CompiledModule", "compile"]
