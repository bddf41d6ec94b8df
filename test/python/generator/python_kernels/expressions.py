"""Random expressions, as text.

Only the oracle follows their types. Each one depends on a run-time value, so Python decides none of
its conditions, and nothing in it is refused even where the oracle never runs it.
"""

from dataclasses import dataclass, replace

from .formats import FLOAT8S, FLOATS, INTEGERS, TYPES

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
INTEGER_LITERALS = [1, 1, 2, 3, 4, 5, 7, 8, 16, 100, 255, 256, -1, -1, -2, -3, -4, -7, -128]
LARGE_LITERALS = [65535, 2**31 - 1, -(2**31), 2**31, 2**32 - 1, 2**32, 2**40 + 1, -(2**33)]
FLOAT_LITERALS = [0.5, 1.0, 2.0, -1.5, 0.25, 3.0, -4.0, 0.1, -0.3, 1e-3, 1e10]


@dataclass(frozen=True)
class Scope:
    """What a statement can use. A kind is "integer", which includes bool, or "real"."""

    # The number of the iteration or the thread among `lanes`, or None in a macro.
    lane: str | None
    lanes: int
    # The kind and the text of each run-time value and of each variable.
    values: tuple = ()
    variables: tuple = ()
    # The kind, the name and the shape of each local array, and of each tensor or tile to read.
    arrays: tuple = ()
    tables: tuple = ()
    # Names of Python's own integers, none of which is 0.
    constants: tuple = ()
    # The jumps that may stand here.
    jumps: tuple = ()

    def add(self, **more):
        return replace(self, **{name: (*getattr(self, name), *new) for name, new in more.items()})


class Expressions:
    def __init__(self, draft, scope):
        self.draft = draft
        self.rng = draft.rng
        self.scope = scope

    def _pick(self, **weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def draw_type(self, kind):
        if kind == "integer":
            return self.rng.choice([*INTEGERS, *INTEGERS, "int32", "bool"])
        return self.rng.choice([*FLOATS, *FLOATS, "float32", "float64"])

    def load(self, dtype, flavour):
        """New data. A macro has no tensors, so there it is an argument's low bits."""
        if self.scope.lane is None:
            return f"({self.leaf('integer')} & 3)"
        if dtype == "float64" or (dtype not in FLOAT8S and self.draft.chance(0.1)):
            return self.draft.scalar(dtype, flavour)
        return f"{self.draft.tensor(dtype, (self.scope.lanes,), flavour)}[{self.scope.lane}]"

    def index(self, size):
        """One that may leave the array comes from data, since a certain one is refused."""
        match self._pick(constant=3, data=4, remainder=1):
            case "constant":
                return str(self.rng.randrange(-size, size))
            case "data":
                flavour = [-1, size, size + 1, *range(size), *range(size)]
                return self.load(self.rng.choice(INTEGERS), flavour)
        return f"{self.leaf('integer', False)} % {size}"

    def element(self, name, shape):
        return f"{name}[{', '.join(self.index(size) for size in shape)}]"

    def leaf(self, kind, may_index=True):
        scope = self.scope
        names = [text for own, text in scope.values + scope.variables if own == kind]
        arrays = [each[1:] for each in scope.arrays + scope.tables if each[0] == kind]
        if arrays and may_index and self.draft.chance(0.2):
            return self.element(*self.rng.choice(arrays))
        if names and (scope.lane is None or self.draft.chance(0.55)):
            return self.rng.choice(names)
        is_storage = kind == "real" and self.draft.chance(0.1)
        dtype = self.rng.choice(FLOAT8S) if is_storage else self.draw_type(kind)
        # Most arithmetic on the ends of a wide signed type overflows.
        wild = 1 if dtype in ("int32", "int64") else 4
        return self.load(dtype, self._pick(small=3, medium=2, wild=wild))

    def literal(self, kind):
        """A number that is not 0."""
        if kind == "real":
            return f"{self.rng.choice(FLOAT_LITERALS)}"
        if self.scope.constants and self.draft.chance(0.4):
            return self.rng.choice(self.scope.constants)
        return f"{self.rng.choice(LARGE_LITERALS if self.draft.chance(0.12) else INTEGER_LITERALS)}"

    def _typed_constant(self, kind):
        dtype = self.draw_type(kind)
        if kind == "integer" and self.draft.chance(0.3):
            return f"T.{dtype}({self.rng.choice([TYPES[dtype].low, TYPES[dtype].high])})"
        return f"T.{dtype}({self.literal(kind)})"

    def constant(self, kind):
        match self._pick(literal=12, zero=1, typed=3, folded=1):
            case "literal":
                return self.literal(kind)
            case "zero":
                return self.rng.choice(["0", "True", "False"] if kind == "integer" else ["0.0"])
            case "typed":
                return self._typed_constant(kind)
        op = self.rng.choice("+-*&|^" if kind == "integer" else "+-*")
        return f"({self._typed_constant(kind)} {op} {self._typed_constant(kind)})"

    def _pair(self, kind, depth):
        """Two operands that meet in that kind."""
        other = "integer" if self.draft.chance(0.2) else kind
        second = self.constant(other) if self.draft.chance(0.35) else self.draw(other, depth - 1)
        pair = [self.draw(kind, depth - 1), second]
        return pair[::-1] if self.draft.chance(0.3) else pair

    def _any_kind(self):
        return self._pick(integer=2, real=1)

    def draw(self, kind, depth):
        if depth <= 0 or self.draft.chance(0.15):
            return self.leaf(kind)
        if self.draft.chance(0.65):
            return self._integer(depth) if kind == "integer" else self._real(depth)
        form = self._pick(extreme=3, choice=3, logical=3, sign=3)
        if form == "sign":
            return self.rng.choice(["(-{})", "(-{})", "(+{})", "abs({})", "T.abs({})"]).format(
                self.draw(kind, depth - 1)
            )
        if form == "logical":
            second = self.constant(kind) if self.draft.chance(0.4) else self.draw(kind, depth - 1)
            first = self.draw(self.rng.choice([kind, kind, "integer"]), depth - 1)
            return f"({first} {self.rng.choice(['and', 'or'])} {second})"
        a, b = self._pair(kind, depth)
        if form == "extreme":
            return f"T.{self.rng.choice(['min', 'max'])}({a}, {b})"
        if self.draft.chance(0.2):
            return f"T.if_then_else({self.test(depth - 1)}, {a}, {b})"
        return f"({a} if {self.test(depth - 1)} else {b})"

    def _cast(self, text, dtype):
        return f"T.cast({text}, T.{dtype})" if self.draft.chance(0.5) else f"T.{dtype}({text})"

    def _integer(self, depth):
        form = self._pick(
            plain=8, divide=4, shift=4, cast=2, truncate=1, test=3, invert=1, power=0.3
        )
        if form == "plain":
            a, b = self._pair("integer", depth)
            return f"({a} {self.rng.choice('++--**&|^')} {b})"
        if form == "test":
            return self.test(depth)
        if form == "truncate":
            dtype = self.draw_type("integer")
            value = self.draw("real", depth - 1)
            low = -128 if TYPES[dtype].low else -0.75
            clamped = f"T.min(T.max({value}, {low}), 127)"
            return self._cast(clamped if self.draft.chance(0.5) else value, dtype)
        a = self.draw("integer", depth - 1)
        if form == "divide":
            return self._divide(a, depth)
        if form == "shift":
            return self._shift(a)
        if form == "cast":
            return self._cast(a, self.draw_type("integer"))
        return f"(~{a})" if form == "invert" else f"({a} ** {self.rng.choice([2, 3])})"

    def _divide(self, a, depth):
        form = self.rng.choice(["({} // {})", "({} % {})"] * 4 + ["T.floordiv({}, {})"])
        match self._pick(literal=4, odd=3, guarded=2):
            case "literal":
                return form.format(a, self.literal("integer"))
            case "odd":
                a = self.literal("integer") if self.draft.chance(0.15) else a
                return form.format(a, f"({self.draw('integer', depth - 1)} | 1)")
        b = self.leaf("integer")
        quotient = form.format(a, b)
        return self.rng.choice([f"({b} and {quotient})", f"({quotient} if {b} != 0 else 7)"])

    def _shift(self, a):
        op = self.rng.choice(["<<", ">>", ">>"])
        most = 7 if op == "<<" else 31
        if self.draft.chance(0.25):
            dtype = self.rng.choice(["uint32", "uint64", "int64"])
            a, most = self._cast(a, dtype), TYPES[dtype].bits - 1
        if self.draft.chance(0.4):
            return f"({a} {op} {self.rng.randint(0, most)})"
        a = self.literal("integer") if most <= 31 and self.draft.chance(0.15) else a
        return f"({a} {op} {self.load(self.rng.choice(INTEGERS), range(most + 1))})"

    def _real(self, depth):
        if self.draft.chance(0.7):
            a, b = self._pair("real", depth)
            op = self.rng.choice(["+", "+", "-", "-", "*", "*", "*", "/", "//", "//", "%", "%"])
            return f"({a} {op} {b})"
        dtype = self.rng.choice(
            [self.draw_type("real")] * 4 + ["tfloat32", self.rng.choice(FLOAT8S)]
        )
        return self._cast(self.draw(self._pick(integer=1, real=2), depth - 1), dtype)

    def test(self, depth):
        """A bool."""
        form = self._pick(compare=6, chain=1.5, member=2, negate=1, join=2 * (depth > 0))
        if form == "join":
            tests = [self.test(depth - 1) for _ in range(self.rng.choice([2, 2, 3]))]
            return f"({self.rng.choice([' and ', ' or ']).join(tests)})"
        if form == "negate":
            return f"(not {self.condition(depth - 1)})"
        if form == "member":
            return self._member(depth)
        kind = self._any_kind()
        if form == "compare":
            a, b = self._pair(kind, depth)
            return f"({a} {self.rng.choice(COMPARISONS)} {b})"
        ends = [self.rng.choice([self.constant, self.leaf])(kind) for _ in range(2)]
        first, second = self.rng.choices(COMPARISONS, k=2)
        return f"({ends[0]} {first} {self.draw(kind, depth - 1)} {second} {ends[1]})"

    def condition(self, depth):
        """Anything of which Python could ask whether it is true."""
        form = self._pick(test=6, value=1, join=1.5 * (depth > 0))
        if form == "join":
            parts = [self.condition(depth - 1) for _ in range(self.rng.choice([2, 2, 3]))]
            return f"({self.rng.choice([' and ', ' or ']).join(parts)})"
        return self.test(depth) if form == "test" else self.draw(self._any_kind(), depth)

    def _member(self, depth):
        rng = self.rng
        form = rng.choice(["tuple", "list", "set", "dict", "range"])
        kind = "integer" if form == "range" else self._pick(integer=4, real=1)
        key = self.draw(kind, depth - 1)
        if kind == "integer" and self.draft.chance(0.6):
            key = f"{key} % 7" if self.draft.chance(0.5) else f"{key} % 9 - 4"
        items = [str(each) for each in rng.sample(range(-3, 7), rng.randint(1, 4))]
        if form in ("tuple", "list") and self.draft.chance(0.3):
            items.append(self.leaf(kind))
        start, step = rng.randint(-4, 4), rng.choice([1, 1, 2, 3, -1, -2])
        text = {
            "tuple": f"({', '.join(items)},)",
            "list": f"[{', '.join(items)}]",
            "set": f"{{{', '.join(items)}}}",
            "dict": f"{{{', '.join(f'{each}: None' for each in items)}}}",
            "range": f"range({start}, {start + step * rng.randint(1, 4)}, {step})",
        }[form]
        return f"({key} {rng.choice(['in', 'not in'])} {text})"
