"""xDSL's own passes on every op case."""

import pytest
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionEliminationPass
from xdsl.transforms.dead_code_elimination import DeadCodeEliminationPass

import tenon
from support.cases import all_cases
from support.compare import assert_outputs
from tenon.dialects.functions import entry_function
from tenon.dialects.registry import new_context
from tenon.dialects.verification import verify


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_values_and_signature_stay(case):
    module = case.module()
    signature = entry_function(module).function_type
    for stock in (CanonicalizePass, CommonSubexpressionEliminationPass, DeadCodeEliminationPass):
        stock().apply(new_context(), module)
    verify(module)
    assert entry_function(module).function_type == signature
    run = tenon.compile(module, "numpy")
    for feed in case.feeds():
        assert_outputs(run(feed), case.expected(feed))
