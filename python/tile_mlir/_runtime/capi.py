"""The C API of Tile-c/Program.h."""

import ctypes
import json
import os
import struct
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn

from tile_mlir._support.errors import TileError

MAX_RANK = 8


def lay_out_tensor(rank: int) -> struct.Struct:
    """A TileTensor: its data, type and rank, and then `rank` sizes and `rank` strides."""
    return struct.Struct("Pii" + f"{rank}q{8 * (MAX_RANK - rank)}x" * 2)


class Option(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p))


Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_int64, c_void_p)
Release = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p)


class Allocator(ctypes.Structure):
    _fields_ = (("allocate", Allocate), ("release", Release), ("context", c_void_p))


def pack_options(options: Sequence[tuple[str, str]]) -> "ctypes.Array[Option]":
    return (Option * len(options))(*(Option(*map(os.fsencode, each)) for each in options))


LIBRARY_PATH = str(Path(__file__).parents[1] / "libTileC.so")
_library = ctypes.CDLL(LIBRARY_PATH)
_library.tileGetLastError.restype = c_char_p


def fail() -> NoReturn:
    raise TileError(_library.tileGetLastError().decode(errors="replace"))


def declare(name: str, result: Any, *parameters: Any) -> Any:
    """The function `name`, which raises TileError where it would report a failure."""

    def check(value: Any, *_: Any) -> Any:
        if value is None or (result is c_int32 and value != 0):
            fail()
        return value.decode(errors="replace") if result is c_char_p else value

    function = _library[name]
    function.restype = result
    function.argtypes = parameters
    if result is not None:
        function.errcheck = check
    return function


create = declare(
    "tileProgramCreate", c_void_p, c_char_p, c_char_p, c_size_t, POINTER(Option), c_size_t
)
destroy = declare("tileProgramDestroy", None, c_void_p)
describe = declare("tileProgramDescribe", c_char_p, c_void_p)
describe_function = declare("tilePrivateDescribeFunction", c_char_p, c_void_p)
get_remarks = declare("tileProgramGetRemarks", c_char_p, c_void_p)
get_assembly = declare("tileProgramGetAssembly", c_char_p, c_void_p)
explain = declare("tileProgramExplain", c_char_p, c_void_p)
# These take their TileTensors as bytes.
launch = declare("tileProgramLaunch", c_int32, c_void_p, c_char_p, c_size_t, c_int32, c_void_p)
# A callback on each launch costs time, so the caller checks the status itself.
del launch.errcheck
launch_and_wait = declare(
    "tileProgramLaunchAndWait", c_int32, c_void_p, c_char_p, c_size_t, c_int32
)
run = declare("tilePrivateRunUntil", c_int32, c_void_p, c_char_p, c_size_t, POINTER(c_bool))
set_allocator = declare("tileSetAllocator", None, POINTER(Allocator))
# The compiler's table of types by their names in MLIR, in the order of the enum TileType.
TYPES = {row["name"]: row for row in json.loads(declare("tilePrivateDescribeTypes", c_char_p)())}
