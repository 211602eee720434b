"""What is known of a tensor, and the dimensions that only the user can supply."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from onnx import TensorProto, TypeProto, helper, numpy_helper

from mec_rllib.errors import InputError

Shape = tuple[int, ...]
UNKNOWN = -1  # a dimension
STRING_BYTES = 16  # an assumption, since a string has no fixed size
MOST_VALUES = 1024  # a larger tensor is not taken to hold a shape
ANY_OTHER = "*"
_PACKED_BITS = {"INT2": 2, "INT4": 4, "FLOAT4": 4, "FLOAT6": 6}  # by a part of the type's name


@dataclass(frozen=True)
class Tensor:
    element_type: int = TensorProto.UNDEFINED
    shape: Shape | None = None  # None if not even its rank is known
    value: np.ndarray | None = None  # if it is small, and follows from constants and shapes alone
    container: TypeProto | None = None  # if it is a sequence, a map or an optional, and so has no shape
    contained_bytes: int = 0

    @classmethod
    def of_type(cls, kind: TypeProto) -> Tensor:
        if kind.WhichOneof("value") not in (None, "tensor_type"):
            return cls(shape=(), container=kind)
        if not kind.tensor_type.HasField("shape"):
            return cls(kind.tensor_type.elem_type)
        dimensions = kind.tensor_type.shape.dim
        shape = tuple(max(one.dim_value, UNKNOWN) if one.HasField("dim_value") else UNKNOWN for one in dimensions)
        return cls(kind.tensor_type.elem_type, shape)

    @classmethod
    def of_weight(cls, weight: TensorProto) -> Tensor:
        if min(weight.dims, default=0) < 0:
            raise InputError(f"the weight {weight.name!r} has a negative dimension")
        tensor = cls(weight.data_type, tuple(weight.dims))
        if is_external(weight) or tensor.elements > MOST_VALUES or weight.data_type == TensorProto.STRING:
            return tensor
        try:
            return replace(tensor, value=numpy_helper.to_array(weight))
        except ValueError, TypeError, KeyError:
            raise InputError(f"the weight {weight.name!r} is damaged: its values do not fit its shape") from None

    def to_type(self) -> TypeProto:
        return self.container or helper.make_tensor_type_proto(self.element_type, self.shape)

    @property
    def is_known(self) -> bool:
        return self.shape is not None and UNKNOWN not in self.shape

    @property
    def dimensions(self) -> Shape:
        if self.shape is None:
            raise InputError("a tensor that it needs has no known shape")
        return self.shape

    @property
    def elements(self) -> int:
        return math.prod(self.dimensions)

    @property
    def size_bytes(self) -> int:
        if self.container:
            return self.contained_bytes
        return (self.elements * _element_bits(self.element_type) + 7) // 8


def is_external(weight: TensorProto) -> bool:
    """onnx would open the file that such a tensor names, so it must never be asked for its values."""
    return weight.data_location == TensorProto.EXTERNAL


def _element_bits(element_type: int) -> int:
    if element_type == TensorProto.STRING:
        return 8 * STRING_BYTES
    if element_type not in helper.get_all_tensor_dtypes():
        raise InputError(f"a tensor has the element type {element_type}, which the installed onnx does not know")
    for part, bits in _PACKED_BITS.items():
        if part in TensorProto.DataType.Name(element_type):
            return bits
    return 8 * helper.tensor_dtype_to_np_dtype(element_type).itemsize


def is_given(inputs: Sequence[Tensor], position: int) -> bool:
    """Whether a node has this optional input. One that is left out is a Tensor of which nothing is known."""
    return position < len(inputs) and inputs[position].is_known


class Dimensions:
    """The sizes given with `--dim`, by name."""

    def __init__(self, given: Mapping[str, int]) -> None:
        self.given = given
        self.used: dict[str, int] = {}

    def require(self, names: Sequence[str], reason: str) -> None:
        missing = [name for name in dict.fromkeys(names) if self._key(name) is None]
        if missing:
            options = " ".join(f"--dim {shlex.quote(f'{name}=N')}" for name in missing)
            raise InputError(f"{reason}; pass {options}")

    def size(self, name: str, reason: str) -> int:
        self.require([name], reason)
        key = str(self._key(name))
        self.used[key] = self.given[key]
        return self.given[key]

    def _key(self, name: str) -> str | None:
        # A config's keys arrive in lower case.
        return next((key for key in (name, name.lower(), ANY_OTHER) if key in self.given), None)

    def filled(self, name: str, tensor: Tensor, declared: TypeProto, reason: str) -> Tensor:
        """`tensor`, with the dimensions that it lacks from what the model declares, or else from the user."""
        stated = Tensor.of_type(declared).shape
        shape = list(tensor.dimensions)
        if stated is not None and len(stated) == len(shape):
            shape = [fixed if size == UNKNOWN else size for size, fixed in zip(shape, stated, strict=True)]
        else:
            declared = helper.make_tensor_type_proto(tensor.element_type, [None] * len(shape))
        for axis, dimension in open_dimensions(name, declared).items():
            if shape[axis] == UNKNOWN:
                shape[axis] = self.size(dimension, reason)
        return replace(tensor, shape=tuple(shape))


def open_dimensions(tensor_name: str, declared: TypeProto) -> dict[int, str]:
    """The names of those that have no size, by axis. One with no name goes by its tensor and axis, as in `image.0`."""
    names = {}
    for axis, size in enumerate(Tensor.of_type(declared).shape or ()):
        if size == UNKNOWN:
            name = str(declared.tensor_type.shape.dim[axis].dim_param).strip()
            names[axis] = f"{tensor_name}.{axis}" if name in ("", "?", "None", "-1") else name
    return names
