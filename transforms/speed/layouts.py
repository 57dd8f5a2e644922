"""Forms for which TensorRT makes fewer copies in another layout."""

from tenon.dialects.tenon.movement import SliceOp, TransposeOp
from tenon.dialects.tenon.reshapes import AnyReshapeOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import static_shape
from tenon.transforms.matching import operand_of
from tenon.transforms.speed.weights import LATE


@LATE.on(TransposeOp)
def split_heads_once(op: TransposeOp, heads: Tensor) -> Tensor | None:
    """Q, K and V are cut from one transpose of their merged product, which is one kernel."""
    part = operand_of(heads, AnyReshapeOp)
    window = part and part.producer(SliceOp)
    if not part or not window or window.axis != part.rank - 1 or heads.dims[:-2] != part.dims[:-1]:
        return None
    wide = part.builder[window.data]
    if (sizes := static_shape([*window.bounds(), wide.dims[-1], heads.dims[-1]])) is None:
        return None
    start, size, step, width, head = sizes
    if step != 1 or not head or start % head or width % head or op.permutation[-1] != part.rank:
        return None
    whole = wide.reshape([*wide.dims[:-1], width // head, head]).transpose(op.permutation)
    return whole.slice(op.permutation.index(window.axis), start // head, size // head)
