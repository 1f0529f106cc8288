"""Exports that reach each corner of cukiln-python."""

from ._native import *  # noqa: F403
