"""Learned policies as plain torch modules: their networks, their decoding and their files."""
