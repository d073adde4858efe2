"""Blockwise and indexed search among vectors."""
