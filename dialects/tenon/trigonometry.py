"""Circular and hyperbolic functions, and their inverses."""

from typing import ClassVar

import numpy as np

from tenon.dialects.base import tensor_op
from tenon.dialects.tenon.unary import UnaryOp


@tensor_op
class SinOp(UnaryOp):
    """The sine."""

    name = "tenon.sin"

    FUNCTION: ClassVar = np.sin


@tensor_op
class CosOp(UnaryOp):
    """The cosine."""

    name = "tenon.cos"

    FUNCTION: ClassVar = np.cos


@tensor_op
class TanOp(UnaryOp):
    """The tangent."""

    name = "tenon.tan"

    FUNCTION: ClassVar = np.tan


@tensor_op
class AsinOp(UnaryOp):
    """The inverse sine."""

    name = "tenon.asin"

    FUNCTION: ClassVar = np.asin


@tensor_op
class AcosOp(UnaryOp):
    """The inverse cosine."""

    name = "tenon.acos"

    FUNCTION: ClassVar = np.acos


@tensor_op
class AtanOp(UnaryOp):
    """The inverse tangent."""

    name = "tenon.atan"

    FUNCTION: ClassVar = np.atan


@tensor_op
class SinhOp(UnaryOp):
    """The hyperbolic sine."""

    name = "tenon.sinh"

    FUNCTION: ClassVar = np.sinh


@tensor_op
class CoshOp(UnaryOp):
    """The hyperbolic cosine."""

    name = "tenon.cosh"

    FUNCTION: ClassVar = np.cosh


@tensor_op
class AsinhOp(UnaryOp):
    """The inverse hyperbolic sine."""

    name = "tenon.asinh"

    FUNCTION: ClassVar = np.asinh


@tensor_op
class AcoshOp(UnaryOp):
    """The inverse hyperbolic cosine."""

    name = "tenon.acosh"

    FUNCTION: ClassVar = np.acosh


@tensor_op
class AtanhOp(UnaryOp):
    """The inverse hyperbolic tangent."""

    name = "tenon.atanh"

    FUNCTION: ClassVar = np.atanh
