"""Going through a graph's nodes in order, to find each tensor's shape and each node's work."""

from collections import ChainMap
from dataclasses import replace

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto

from mec_rllib.errors import InputError, located
from mec_rllib.graphs.formats.onnx.inference import Inference
from mec_rllib.graphs.formats.onnx.nodes import attribute, in_order, operator_of, subgraphs, tensors_read, tensors_used
from mec_rllib.graphs.formats.onnx.runtime_operators import Outcome, runtime_outcome
from mec_rllib.graphs.formats.onnx.tensors import UNKNOWN, Dimensions, Tensor
from mec_rllib.graphs.formats.onnx.work import MULTIPLY_ADDS, UNCOUNTED, Work, by_elements, standard_work

Scope = ChainMap[str, Tensor]
_ENDLESS = 2**31 - 1  # exporters write a while loop as one with at least this many trips


class Walk:
    def __init__(self, model: ModelProto, dimensions: Dimensions) -> None:
        self.inference = Inference(model)
        self.dimensions = dimensions
        self.unknown_operators: set[str] = set()
        self.assumptions: set[str] = set()

    def run(self, graph: GraphProto, scope: Scope) -> list[Work]:
        """Each node's work. `scope` has the graph's inputs, and gains every tensor that is read."""
        for weight in graph.initializer:
            scope[weight.name] = Tensor.of_weight(weight)
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = Tensor(sparse.values.data_type, tuple(sparse.dims))
        declared = {one.name: one.type for one in (*graph.value_info, *graph.output)}
        used = set(tensors_used(graph))
        work = [Work()] * len(graph.node)
        for index in in_order(graph):
            node = graph.node[index]
            with located(f"node {node.name or index!r} ({node.op_type})"):
                try:
                    work[index] = self._visit(node, scope, declared, used)
                except InputError:
                    raise
                except LookupError, TypeError, ValueError, AttributeError, ArithmeticError:
                    # onnx's checker would say more, but it looks for the external weights.
                    raise InputError("its inputs or attributes do not fit its operator") from None
        for output in graph.output:
            if output.name not in scope:
                raise InputError(f"nothing makes the output {output.name!r}")
        return work

    def _visit(self, node: NodeProto, scope: Scope, declared: dict[str, TypeProto], used: set[str]) -> Work:
        for name in tensors_read(node):
            if name not in scope:
                raise InputError(f"nothing makes its input {name!r}")
        inputs = [scope[name] if name else Tensor() for name in node.input]
        outputs, work = self._outcome(node, inputs, scope)
        for position, name in enumerate(node.output):
            # The shape of a further output that nothing reads, such as Dropout's mask, need not be known.
            if name and (name in used or position == 0):
                stated = declared.get(name, TypeProto())
                scope[name] = outputs[position] = self._settled(node, name, outputs[position], stated, inputs)
        if work is not None:
            return work
        if self._has_rule(node):
            return standard_work(node, inputs, outputs)
        self.unknown_operators.add(operator_of(node))
        return by_elements([*inputs, *outputs])

    def _has_rule(self, node: NodeProto) -> bool:
        is_standard = operator_of(node) == node.op_type and self.inference.knows(node)
        return is_standard and node.op_type not in UNCOUNTED and not subgraphs(node)

    def _outcome(self, node: NodeProto, inputs: list[Tensor], scope: Scope) -> tuple[list[Tensor], Work | None]:
        """The outputs, as far as they can be inferred, and the work if it is found with them."""
        control_flow = {"If": self._branch, "Loop": self._loop, "Scan": self._scan}
        if operator_of(node) in control_flow:
            return control_flow[node.op_type](node, inputs, scope)
        if outcome := runtime_outcome(node, inputs, self.inference):
            return outcome
        if not self.inference.knows(node) or subgraphs(node):
            return [Tensor()] * len(node.output), None
        outputs = self.inference.outputs(node, inputs)
        held_bytes = sum(tensor.size_bytes for tensor in inputs if tensor.is_known)
        return [replace(one, contained_bytes=held_bytes) if one.container else one for one in outputs], None

    def _settled(self, node: NodeProto, name: str, tensor: Tensor, declared: TypeProto, inputs: list[Tensor]) -> Tensor:
        """What inference leaves open is taken from what the model declares, or else asked for."""
        if tensor.container:
            return tensor
        stated, first = Tensor.of_type(declared), inputs[0] if inputs else Tensor()
        if stated.container:
            return replace(stated, contained_bytes=first.size_bytes)
        element_type = tensor.element_type or stated.element_type or first.element_type
        shape = stated.shape if tensor.shape is None else tensor.shape
        if shape is None:
            if first.shape is None or node.op_type in MULTIPLY_ADDS:
                raise InputError(f"the shape of its output {name!r} is not known; declare it in the model's value_info")
            self.assumptions.add(f"{operator_of(node)} has an output of unknown shape, taken to be its first input's.")
            shape = first.shape
        tensor = replace(tensor, element_type=element_type, shape=shape)
        if tensor.is_known:
            return tensor
        return self.dimensions.filled(name, tensor, declared, f"the size of {name!r} is known only when the model runs")

    def _subgraph(self, graph: GraphProto, inputs: list[Tensor], scope: Scope) -> Outcome:
        inner = scope.new_child({one.name: tensor for one, tensor in zip(graph.input, inputs, strict=True)})
        work = sum(self.run(graph, inner), Work())
        return [inner[output.name] for output in graph.output], work

    def _branch(self, node: NodeProto, inputs: list[Tensor], scope: Scope) -> Outcome:
        branches = attribute(node, "then_branch"), attribute(node, "else_branch")
        if inputs[0].value is not None:
            return self._subgraph(branches[0] if inputs[0].value.item() else branches[1], [], scope)
        self.assumptions.add("An If whose condition depends on the data counts as its costlier branch.")
        outcomes = [self._subgraph(branch, [], scope) for branch in branches]
        outputs, work = max(outcomes, key=lambda outcome: outcome[1].cycles)
        return [replace(tensor, value=None) for tensor in outputs], work

    def _loop(self, node: NodeProto, inputs: list[Tensor], scope: Scope) -> Outcome:
        limit, _, *carried = inputs
        if limit.value is not None and limit.value.item() < _ENDLESS:
            trips = max(limit.value.item(), 0)
        else:
            reason = "its number of trips is known only when the model runs"
            trips = self.dimensions.size(f"{node.name or node.output[0]}.trips", reason)
        self.assumptions.add(f"The Loop {node.name or node.output[0]!r} counts as {trips:,} of its first trip.")
        first_trip = [Tensor(TensorProto.INT64, (), np.array(0, np.int64)), Tensor(TensorProto.BOOL, ())]
        (_, *results), work = self._subgraph(attribute(node, "body"), first_trip + carried, scope)
        finals = [_after_trips(before, after, trips) for before, after in zip(carried, results, strict=False)]
        return finals + [_stacked(tensor, trips, 0) for tensor in results[len(carried) :]], work * trips

    def _scan(self, node: NodeProto, inputs: list[Tensor], scope: Scope) -> Outcome:
        state_count = len(inputs) - attribute(node, "num_scan_inputs")
        scanned, slices, trips = inputs[state_count:], [], 0
        for tensor, axis in zip(scanned, attribute(node, "scan_input_axes", [0] * len(scanned)), strict=True):
            shape = list(tensor.dimensions)
            trips = shape.pop(axis)
            slices.append(Tensor(tensor.element_type, tuple(shape)))
        states = [replace(tensor, value=None) for tensor in inputs[:state_count]]
        results, work = self._subgraph(attribute(node, "body"), states + slices, scope)
        rows = results[state_count:]
        axes = attribute(node, "scan_output_axes", [0] * len(rows))
        return states + [_stacked(tensor, trips, axis) for tensor, axis in zip(rows, axes, strict=True)], work * trips


def _after_trips(before: Tensor, after: Tensor, trips: int) -> Tensor:
    """A loop's state, from its first trip. A dimension that changed there may go on changing."""
    if after.container:
        growth_bytes = max(after.size_bytes - before.size_bytes, 0)
        return replace(after, contained_bytes=before.size_bytes + trips * growth_bytes)
    if len(before.dimensions) != len(after.dimensions):
        return Tensor(after.element_type, (UNKNOWN,) * len(after.dimensions))
    sizes = zip(before.dimensions, after.dimensions, strict=True)
    return Tensor(after.element_type, tuple(new if new == old else UNKNOWN for old, new in sizes))


def _stacked(tensor: Tensor, count: int, axis: int) -> Tensor:
    shape = list(tensor.dimensions)
    shape.insert(axis % (len(shape) + 1), count)
    return Tensor(tensor.element_type, tuple(shape))
