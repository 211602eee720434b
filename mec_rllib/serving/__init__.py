"""The offloading coordinator: policies behind HTTP."""
