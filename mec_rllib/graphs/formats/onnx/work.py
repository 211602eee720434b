"""A node's work, from the shapes of its tensors."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from onnx import NodeProto

from mec_rllib.graphs.formats.onnx.nodes import attribute
from mec_rllib.graphs.formats.onnx.tensors import Tensor, is_given

CYCLES_PER_MULTIPLY_ADD = 2
# Standard operators that do far more than a step for each element, and have no rule here.
UNCOUNTED = {"DFT", "STFT", "Det", "ImageDecoder", "LinearAttention", "GroupedMatMul", "CausalConvWithState"}
_POOLS = {"MaxPool", "AveragePool", "LpPool"}
_SELECTIONS = {"Gather", "GatherElements", "GatherND", "Slice", "Shape", "Size"}  # they read only what they write
Tensors = Sequence[Tensor]


@dataclass(frozen=True)
class Work:
    multiply_adds: int = 0
    other_cycles: int = 0

    @property
    def cycles(self) -> int:
        return CYCLES_PER_MULTIPLY_ADD * self.multiply_adds + self.other_cycles

    def __add__(self, other: Work) -> Work:
        return Work(self.multiply_adds + other.multiply_adds, self.other_cycles + other.other_cycles)

    def __mul__(self, times: int) -> Work:
        return Work(self.multiply_adds * times, self.other_cycles * times)


def standard_work(node: NodeProto, inputs: Tensors, outputs: Tensors) -> Work:
    if node.op_type in MULTIPLY_ADDS:
        return Work(multiply_adds=MULTIPLY_ADDS[node.op_type](node, inputs, outputs[0]))
    if node.op_type in _POOLS:
        return Work(other_cycles=outputs[0].elements * math.prod(attribute(node, "kernel_shape")))
    return by_elements(outputs if node.op_type in _SELECTIONS else [*inputs, *outputs])


def by_elements(tensors: Tensors) -> Work:
    return Work(other_cycles=max((tensor.elements for tensor in tensors if tensor.is_known), default=0))


def _convolution(node: NodeProto, inputs: Tensors, output: Tensor, weight: int = 1, bias: int = 2) -> int:
    """A weight is [outputs, inputs in a group, *kernel], so groups need no term of their own."""
    return output.elements * (math.prod(inputs[weight].dimensions[1:]) + is_given(inputs, bias))


def _transposed_convolution(node: NodeProto, inputs: Tensors, output: Tensor) -> int:
    return inputs[0].elements * math.prod(inputs[1].dimensions[1:]) + output.elements * is_given(inputs, 2)


def _gemm(node: NodeProto, inputs: Tensors, output: Tensor) -> int:
    return inputs[0].elements * output.dimensions[-1] + output.elements * is_given(inputs, 2)


def _matrix_product(node: NodeProto, inputs: Tensors, output: Tensor) -> int:
    return output.elements * inputs[0].dimensions[-1]


def _recurrent(node: NodeProto, inputs: Tensors, output: Tensor) -> int:
    """Each step of each sequence uses every weight once, whatever the gates and directions."""
    return math.prod(inputs[0].dimensions[:2]) * (inputs[1].elements + inputs[2].elements)


def _attention(node: NodeProto, inputs: Tensors, output: Tensor) -> int:
    """Queries times keys, then scores times values."""
    key_count = inputs[1].dimensions[-2] + past_length(inputs, 4)
    return (inputs[0].elements + output.elements) * key_count


def past_length(inputs: Tensors, position: int) -> int:
    return inputs[position].dimensions[-2] if is_given(inputs, position) else 0


def _einsum(node: NodeProto, inputs: Tensors, output: Tensor) -> int:
    """The operands are multiplied in pairs, from the left, and an index is summed as soon as nothing needs it."""
    left, arrow, result = attribute(node, "equation").decode().replace(" ", "").partition("->")
    terms = [_indices(term, len(tensor.dimensions)) for term, tensor in zip(left.split(","), inputs, strict=True)]
    sizes: dict[str, int] = {}
    for term, tensor in zip(terms, inputs, strict=True):
        for index, size in zip(term, tensor.dimensions, strict=True):
            if sizes.get(index, 1) == 1:
                sizes[index] = size
    if len(terms) == 1:
        return math.prod(sizes.values())
    uses_left = Counter(index for term in terms for index in term)
    kept = set(result) if arrow else {index for index, uses in uses_left.items() if uses == 1}
    kept |= {index for index in sizes if index.isdigit()}
    uses_left.subtract(terms[0])
    held, total = set(terms[0]), 0
    for term in terms[1:]:
        held |= set(term)
        total += math.prod(sizes[index] for index in held)
        uses_left.subtract(term)
        held = {index for index in held if index in kept or uses_left[index]}
    return total


def _indices(term: str, rank: int) -> list[str]:
    """The axes under an ellipsis are numbered from the right, as they broadcast."""
    before, _, after = term.partition("...")
    return [*before, *map(str, range(rank - len(before) - len(after), 0, -1)), *after]


MULTIPLY_ADDS: dict[str, Callable[[NodeProto, Tensors, Tensor], int]] = {
    "Conv": _convolution,
    "ConvInteger": partial(_convolution, bias=4),  # it has none, and no fifth input
    "QLinearConv": partial(_convolution, weight=3, bias=8),
    "DeformConv": partial(_convolution, bias=3),
    "ConvTranspose": _transposed_convolution,
    "Gemm": _gemm,
    "MatMul": _matrix_product,
    "MatMulInteger": _matrix_product,
    "QLinearMatMul": _matrix_product,
    "Einsum": _einsum,
    "Attention": _attention,
    "RNN": _recurrent,
    "GRU": _recurrent,
    "LSTM": _recurrent,
}
