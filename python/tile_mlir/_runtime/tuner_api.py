"""The functions of lib/CAPI/Tuner.cpp, and the structs of PrivateSearch.h."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p

from tile_mlir._runtime.capi import Option, declare

MAX_CANDIDATES = 4096
Say = ctypes.CFUNCTYPE(None, c_char_p)
Judge = ctypes.CFUNCTYPE(c_void_p, c_size_t, c_void_p)


class Candidate(ctypes.Structure):
    _fields_ = (
        ("settings", c_char_p),
        ("name", c_char_p),
        ("source", c_char_p),
        ("failure", c_char_p),
        ("options", POINTER(Option)),
        ("option_count", c_size_t),
        ("workload", c_size_t),
    )


class Workload(ctypes.Structure):
    _fields_ = (("arguments", c_char_p), ("expected", c_char_p), ("count", c_size_t))


class Search(ctypes.Structure):
    _fields_ = (
        ("candidates", POINTER(Candidate)),
        ("candidate_count", c_size_t),
        ("workloads", POINTER(Workload)),
        ("workload_count", c_size_t),
        ("options", POINTER(Option)),
        ("option_count", c_size_t),
        ("fixed", POINTER(Option)),
        ("fixed_count", c_size_t),
        ("worker_command", POINTER(c_char_p)),
        ("file", c_char_p),
        ("limit", c_size_t),
        ("timeout", c_double),
        ("absolute", c_double),
        ("relative", c_double),
        ("outliers", c_double),
        ("gpu", c_int32),
        ("checks", c_bool),
        ("is_interrupted", c_bool),
        ("say", Say),
        ("judge", Judge),
    )


# Each gives JSON.
tune = declare("tilePrivateTune", c_char_p, POINTER(Search))
describe_chip = declare("tilePrivateDescribeChip", c_char_p, POINTER(Option), c_size_t)
rank_tiles = declare(
    "tilePrivateRankTiles", c_char_p, c_char_p, *[c_int64] * 3, c_char_p, c_int64, c_int64, c_bool
)
