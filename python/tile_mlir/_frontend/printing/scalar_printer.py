"""Expressions as `arith` and `math` ops."""

from collections.abc import Sequence

from tile_mlir._frontend.printing.conditions import spell_condition
from tile_mlir._frontend.printing.writer import (
    Value,
    Writer,
    format_element,
    format_float,
    join,
    quote,
    spell_element,
    spell_type,
)
from tile_mlir._frontend.tree.buffers import Buffer, Element
from tile_mlir._frontend.tree.dtypes import DType, boolean, float32, int8, int64
from tile_mlir._frontend.tree.expressions import (
    COMPARISONS,
    DIVISIONS,
    Const,
    Expr,
    Size,
    Var,
    walk,
)
from tile_mlir._frontend.tree.function import Arithmetic
from tile_mlir._frontend.tree.integers import is_position
from tile_mlir._frontend.tree.relocations import Relocation
from tile_mlir._frontend.tree.words import load_from_words, store_to_words

INDEX = "index"
_SIGNLESS = {"add": "addi", "sub": "subi", "mul": "muli", "and_": "andi", "or_": "ori"}
_SIGNLESS |= {"xor": "xori", "lshift": "shli"}
_SIGNED = {"min": "minsi", "max": "maxsi", "rshift": "shrsi", "floordiv": "floordivsi"}
_UNSIGNED = {"min": "minui", "max": "maxui", "rshift": "shrui", "floordiv": "divui", "mod": "remui"}
_SIGNED |= {"truncdiv": "divsi", "truncmod": "remsi"}
_UNSIGNED |= {"truncdiv": "divui", "truncmod": "remui"}
# Like CUDA's, the minimum and the maximum ignore a NaN.
_FLOAT = {"add": "addf", "sub": "subf", "mul": "mulf", "div": "divf", "negf": "negf"}
_FLOAT |= {"remf": "remf", "min": "minnumf", "max": "maxnumf"}
_CHOSEN_FLAGS = {"exact": "", "fast": " fastmath<afn>"}
_APPROXIMATED = {
    "div",
    "exp",
    "exp2",
    "log",
    "log2",
    "log10",
    "rsqrt",
    "sin",
    "cos",
    "tanh",
    "powf",
}


def _is_exact(node: Expr) -> bool:
    """Whether it is computed as an `index`, whose value its own type may not hold."""
    return is_position(node) and not isinstance(node, Const)


def is_made_in_kernel(array: Buffer) -> bool:
    """Whether it is a tensor that only `tile.tensor_at` can give."""
    base = array.base
    is_other_type = array.dtype.is_packed or array.dtype.stored != base.dtype.stored
    return array.space == "global" and (is_other_type or base.address is not None)


class ScalarPrinter:
    def __init__(self, writer: Writer, arithmetic: Arithmetic, written: set[Buffer]) -> None:
        self.writer = writer
        self.arithmetic = arithmetic
        # The tensors that the function writes.
        self._written = written
        # Trees that read, as the current statement has evaluated them.
        self._reads: dict[tuple[int, bool], Value] = {}
        self._is_assuming = False
        # Those of the kernel that is being printed.
        self.relocations: dict[Buffer, Relocation] = {}
        # Keeps alive what is known by its `id`.
        self._seen: list[Expr] = []

    def start_statement(self) -> None:
        self._reads = {}

    def bind(self, var: Var, value: Value) -> None:
        self.writer.values[var.name if isinstance(var, Size) else id(var), "var"] = value

    def array(self, buffer: Buffer) -> Value:
        """A view is made where it is first needed."""
        values = self.writer.values
        if buffer.is_empty:
            raise self.writer.place.refuse(f"this needs an element, but {buffer} has none")
        if buffer.scalars is not None:
            raise self.writer.place.refuse(f"this needs scalars, but {buffer} holds {buffer.dtype}")
        if buffer.words is not None:
            raise self.writer.place.refuse(f"this cannot take {buffer}, a view in another width")
        if buffer not in values and is_made_in_kernel(buffer):
            values[buffer] = self._make_tensor(buffer)
        if buffer not in values and buffer.base is not buffer:
            values[buffer] = self._view(buffer)
        if buffer not in values:
            raise self.writer.place.refuse(f"{buffer} is used outside the block that allocates it")
        return values[buffer]

    def _view(self, buffer: Buffer) -> Value:
        base = self.array(buffer.base)
        own = spell_type(buffer)
        return self.writer.define(f"tile.view {base} : {base.type} to {own}", own, buffer.name)

    def memory(self, tensor: Buffer) -> Value:
        """What the host's code has of an allocation. Of 4-bit elements, that is their bytes."""
        if tensor.dtype.is_packed and (tensor, "bytes") in self.writer.values:
            return self.writer.values[tensor, "bytes"]
        if tensor not in self.writer.values:
            raise self.writer.place.refuse(f"{tensor} is used outside the block that allocates it")
        return self.writer.values[tensor]

    def bind_memory(self, tensor: Buffer, value: Value) -> None:
        self.writer.values[(tensor, "bytes") if tensor.dtype.is_packed else tensor] = value

    def _make_tensor(self, tensor: Buffer) -> Value:
        address = tensor.base.address
        base = self.memory(tensor.base) if address is None else self.value(address)
        text, own = f"tile.tensor_at {base}", spell_type(tensor)
        for keyword, counts in (("sizes", tensor.shape), ("strides", tensor.given_strides or ())):
            unknown = [each for each in counts if isinstance(each, Expr)]
            text += f" {keyword}({self.indices(unknown)})" if unknown else ""
        return self.writer.define(f"{text} : {base.type} to {own}", own, tensor.name)

    def constant(self, number: int, type_name: str) -> Value:
        return self.writer.compute(f"arith.constant {number} : {type_name}", type_name)

    def _op(self, name: str, *operands: Value, flags: str = "", result: str = "") -> Value:
        text = f"{name} {join(operands)}{flags} : {operands[-1].type}"
        return self.writer.compute(text, result or operands[-1].type)

    def _convert(self, name: str, value: Value, to: str) -> Value:
        if value.type == to:
            return value
        return self.writer.compute(f"arith.{name} {value} : {value.type} to {to}", to)

    def value(self, node: Expr) -> Value:
        """In its own type."""
        return self._remember(node, False)

    def index(self, node: Expr) -> Value:
        """As an `index`. Sums and products are made in that type, where analyses follow them."""
        return self._remember(node, True)

    def indices(self, nodes: Sequence[Expr]) -> str:
        return join([self.index(each) for each in nodes])

    def _remember(self, node: Expr, is_index: bool) -> Value:
        if node.dtype.lanes > 1:
            raise self.writer.place.refuse(f"this needs a scalar, found a {node.dtype}")
        known = self._reads if node.reads else self.writer.values
        key = id(node), is_index
        if key not in known:
            self._seen.append(node)
            known[key] = self._print_index(node) if is_index else self._print_value(node)
        return known[key]

    def _find_var(self, var: Var) -> Value:
        value = self.writer.values.get((var.name if isinstance(var, Size) else id(var), "var"))
        if value is None and isinstance(var, Size):
            raise self.writer.place.refuse(f"no argument gives the size '{var.name}'")
        if value is None:
            raise self.writer.place.refuse(
                f"'{var.name}' is used outside the kernel, loop or branch that defines it"
            )
        return value

    def _print_index(self, node: Expr) -> Value:
        is_wide = node.dtype.kind == "int" and node.dtype.bits >= 32
        if isinstance(node, Const) and int64.holds(node.value, node.value):
            return self.constant(node.value, INDEX)
        if isinstance(node, Var) and (value := self._find_var(node)).type == INDEX:
            return value
        if node.op == "cast" and is_position(node):
            return self.index(node.operands[0])
        if node.op == "select" and is_position(node):
            return self._select(node, True)
        if (is_position(node) and node.operands) or (is_wide and node.op in ("add", "sub", "mul")):
            return self._integer_op(node, *map(self.index, node.operands))
        cast = "index_cast" if node.dtype.kind == "int" else "index_castui"
        return self._convert(cast, self.value(node), INDEX)

    def _print_value(self, node: Expr) -> Value:
        if isinstance(node, Const):
            return self._print_constant(node)
        if isinstance(node, Var):
            return self._convert("index_cast", self._find_var(node), node.dtype.mlir)
        if isinstance(node, Element):
            return self._load(node)
        if is_position(node):
            return self._convert("index_cast", self.index(node), node.dtype.mlir)
        if node.op == "select":
            return self._select(node, False)
        if node.op in COMPARISONS:
            return self._compare(node.op, *node.operands)
        source = node.operands[0]
        if node.op == "cast" and _is_exact(source):
            wide = self._convert("index_cast", self.index(source), "i64")
            return self.cast(wide, int64, node.dtype)
        operands = [self.value(each) for each in node.operands]
        if node.op == "cast":
            return self.cast(operands[0], source.dtype, node.dtype)
        if node.op == "bitcast":
            return self._convert("bitcast", operands[0], node.dtype.mlir)
        if source.dtype.is_float:
            return self._float_op(node, operands)
        return self._integer_op(node, *operands)

    def _print_constant(self, node: Const) -> Value:
        dtype = node.dtype
        if not dtype.is_float:
            signed = node.value - (node.value >> dtype.bits - 1 << dtype.bits)
            return self.constant(signed if dtype.kind == "uint" else node.value, dtype.mlir)
        wide = dtype if dtype.bits >= 32 else float32
        text = f"arith.constant {format_float(node.value, wide)} : {wide.mlir}"
        return self.cast(self.writer.compute(text, wide.mlir), wide, dtype)

    def _integer_op(self, node: Expr, *operands: Value) -> Value:
        op = node.op
        if op in _SIGNLESS:
            return self._op(f"arith.{_SIGNLESS[op]}", *operands)
        if op not in _UNSIGNED:
            return self._op(f"math.{op}", *operands)
        a, b = operands
        if node.dtype.kind != "int":
            return self._op(f"arith.{_UNSIGNED[op]}", a, b)
        if op == "mod":
            return self._op(
                "arith.subi", a, self._op("arith.muli", self._op("arith.floordivsi", a, b), b)
            )
        return self._op(f"arith.{_SIGNED[op]}", a, b)

    def _float_op(self, node: Expr, operands: list[Value]) -> Value:
        flags, name, allowed = "", node.op, self.arithmetic
        # Like CUDA's compiler, Tile may fuse a product and a sum.
        if name in ("add", "sub", "mul") and allowed.fuses:
            flags = " fastmath<reassoc,contract>" if allowed.is_fast else " fastmath<contract>"
        if name in ("exp", "exp2", "rsqrt", "expm1", "log1p"):
            flags = " fastmath<contract>"
        is_kept = name == "div" and not allowed.approximates_division
        if allowed.is_fast and name in _APPROXIMATED and not is_kept:
            flags = " fastmath<afn>"
        # The author has chosen for these, whatever fast math says.
        if (choice := name.partition("_"))[0] in _CHOSEN_FLAGS:
            name, flags = choice[2], _CHOSEN_FLAGS[choice[0]]
        full_name = f"arith.{_FLOAT[name]}" if name in _FLOAT else f"math.{name}"
        return self._op(full_name, *operands, flags=flags, result=node.dtype.mlir)

    def _compare(self, op: str, a: Expr, b: Expr) -> Value:
        if a.dtype.is_float:
            predicate = "une" if op == "ne" else f"o{op}"
            return self._op(f"arith.cmpf {predicate},", self.value(a), self.value(b), result="i1")
        sign = "" if op in ("eq", "ne") else "s" if a.dtype.kind == "int" else "u"
        spell = self._widen if _is_exact(a) or _is_exact(b) else self.value
        operands = map(
            self._as_assumed if self._is_assuming and a.dtype.kind == "int" else spell, (a, b)
        )
        return self._op(f"arith.cmpi {sign}{op},", *operands, result="i1")

    def assume(self, condition: Expr) -> None:
        """It speaks of sums and products as they are computed for an index."""
        self._is_assuming = True
        message = quote(f"Assume: {spell_condition(condition)}")
        self.writer.op(f"tile.assume {self.value(condition)} {{message = {message}}}")
        self._is_assuming = False

    def _as_assumed(self, node: Expr) -> Value:
        if node.op in ("mod", "and_") and isinstance(node.operands[1], Const):
            return self._integer_op(node, *map(self.index, node.operands))
        return self.index(node)

    def _widen(self, node: Expr) -> Value:
        """A signed value as an `index`, once it has wrapped in its own type."""
        if is_position(node):
            return self.index(node)
        return self._convert("index_cast", self.value(node), INDEX)

    def cast(self, value: Value, source: DType, to: DType) -> Value:
        if source.mlir == to.mlir:
            return value
        if source.is_float and to.is_float and source.bits == to.bits:
            return self.cast(self.cast(value, source, float32), float32, to)
        # These have no other conversions.
        if source.is_narrow_float and (to.bits != 32 or not to.is_float):
            return self.cast(self._convert("extf", value, "f32"), float32, to)
        if to.is_narrow_float and (source.bits == 64 or not source.is_float):
            return self.cast(self.cast(value, source, float32), float32, to)
        if to is boolean:
            zero = self.value(Const(0, source))
            test = "arith.cmpf une," if source.is_float else "arith.cmpi ne,"
            return self._op(test, value, zero, result="i1")
        if source.is_float and to.is_float:
            name = "extf" if source.bits < to.bits else "truncf"
        elif source.is_float:
            name = "fptosi" if to.kind == "int" else "fptoui"
        elif to.is_float:
            name = "sitofp" if source.kind == "int" else "uitofp"
        elif source.bits > to.bits:
            name = "trunci"
        else:
            name = "extsi" if source.kind == "int" else "extui"
        return self._convert(name, value, to.mlir)

    def _can_fail(self, node: Expr) -> bool:
        """Whether speculating `node` could divide by zero, race, or read what is undefined."""
        if isinstance(node, Element):
            base = node.buffer.base
            return base.space == "shared" or base in self._written or base.address is not None
        return node.op in DIVISIONS and not isinstance(node.operands[1], Const)

    def _select(self, node: Expr, is_index: bool) -> Value:
        condition = self.value(node.operands[0])
        arms = node.operands[1:]
        if not any(map(self._can_fail, walk(arms))):
            return self._op("arith.select", condition, *(self._remember(a, is_index) for a in arms))
        result = self.writer.fresh(INDEX if is_index else node.dtype.mlir)
        heads = (f"{result} = scf.if {condition} -> ({result.type})", "} else")
        for head, arm in zip(heads, arms, strict=True):
            outer, self._reads = self._reads, dict(self._reads)
            with self.writer.region(head, is_last=head is heads[1]):
                self.writer.op(f"scf.yield {self._remember(arm, is_index)} : {result.type}")
            self._reads = outer
        return result

    def find_relocation(self, array: Buffer) -> Relocation | None:
        relocation = self.relocations.get(array.base)
        if relocation and relocation.tensor is not array:
            raise self.writer.place.refuse(
                f"{relocation.tensor} has a layout, so this kernel cannot also use a view of it"
            )
        return relocation

    def address(self, element: Element, options: str = "") -> str:
        """What follows the value in an op that accesses an element."""
        if relocation := self.find_relocation(element.buffer):
            element = relocation.apply(element)
        array, indices = self.array(element.buffer), element.operands
        if element.buffer.is_variable:
            if isinstance(indices[0], Const) and indices[0].value == 0:
                return f"{array}[] : {array.type}"
            own = spell_type(element.buffer, [1])
            array = self.writer.compute(f"tile.view {array} : {array.type} to {own}", own)
        return f"{array}[{self.indices(indices)}]{options} : {array.type}"

    def set_pad(self, tensor: Buffer, pad: Const) -> None:
        """For the rest of the open region."""
        self.writer.values[tensor.base, "pad"] = Value(format_element(pad), pad.dtype.stored)

    def spell_pad(self, tensor: Buffer) -> str:
        pad = self.writer.values.get((tensor.base, "pad"))
        if pad is not None and pad.type != tensor.dtype.stored:
            raise self.writer.place.refuse(f"{tensor} has a safe value of another type")
        return "" if pad is None else f" pad({pad} : {pad.type})"

    def _load(self, element: Element) -> Value:
        if element.buffer.is_empty:
            return self.value(Const(0, element.dtype))
        if element.buffer.words is not None:
            return self.value(load_from_words(element))
        held = spell_element(element.buffer)
        address = self.address(element, self.spell_pad(element.buffer))
        value = self.writer.define(f"tile.load {address}", held)
        return value if held == element.dtype.mlir else self.cast(value, int8, boolean)

    def store(self, element: Element, node: Expr) -> None:
        if element.buffer.is_empty:
            return
        if element.buffer.words is not None:
            for word, bits in store_to_words(element, node):
                self.store(word, bits)
            return
        value = self.value(node)
        if spell_element(element.buffer) != element.dtype.mlir:
            value = self.cast(value, boolean, int8)
        self.writer.op(f"tile.store {value}, {self.address(element)}")
