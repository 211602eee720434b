"""Graphviz's parser, with its complaints taken from the library itself.

It reports an error by printing it, and pygraphviz does not wrap the hook that redirects that. Capturing stderr
would also catch what other threads print.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import SupportsInt

import pygraphviz
from pygraphviz import _graphviz

from mec_rllib.errors import InputError

type Handle = SupportsInt  # a pointer to one of Graphviz's graphs, nodes or edges
_PARSING = threading.Lock()  # the hook is one for the whole process
_ErrorHook = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
_set_error_hook = ctypes.CDLL(_graphviz.__file__).agseterrf
_set_error_hook.argtypes = [_ErrorHook]
_set_error_hook.restype = _ErrorHook


def parse(text: str) -> pygraphviz.AGraph:
    complaints: list[bytes] = []

    @_ErrorHook
    def collect(complaint: bytes) -> int:
        complaints.append(complaint)
        return 0

    graph = pygraphviz.AGraph()
    with _PARSING:
        previous_hook = _set_error_hook(collect)
        try:
            graph.from_string("# 1\n" + text)  # Graphviz would go on counting from its last file's lines
        except ValueError:
            graph = None
        finally:
            _set_error_hook(previous_hook)
    # Its warnings count too: it splits an unquoted 4e7 in two, and goes on.
    if graph is None or complaints:
        complaint = " ".join(b"".join(complaints)[:300].decode(errors="replace").split())
        raise InputError(f"not valid DOT: {complaint or 'no graph found'}")
    return graph


# These use the C functions, which are ten times as fast as pygraphviz's Node and Edge objects.


def nodes(graph: pygraphviz.AGraph) -> Iterator[Handle]:
    return _walk(_graphviz.agfstnode, _graphviz.agnxtnode, graph.handle)


def edges_from(graph: pygraphviz.AGraph, node: Handle) -> Iterator[Handle]:
    return _walk(_graphviz.agfstout, _graphviz.agnxtout, graph.handle, node)


def head(edge: Handle) -> Handle:
    return _graphviz.aghead(edge)


def position(edge: Handle) -> int:
    """The edge's number in the order of the file: cgraph.h's AGSEQ, the bits above the first four of its tag."""
    return ctypes.c_uint32.from_address(int(edge)).value >> 4


def name(item: Handle) -> str:
    """A node's name, or an edge's `key`. Empty if it has none."""
    return (_graphviz.agnameof(item) or b"").decode()


def attribute(item: Handle, key: str) -> str:
    return (_graphviz.agget(item, key.encode()) or b"").decode()


def _walk(first: Callable[..., Handle], following: Callable[..., Handle], graph: Handle, *owner: Handle) -> Iterator:
    with suppress(StopIteration):
        item = first(graph, *owner)
        while item is not None:
            yield item
            item = following(graph, item)
