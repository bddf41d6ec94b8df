"""Scalar code: variables, local arrays, branches, loops and macros.

What a statement computes reaches an output, or a hash that reaches one, so no fault stays hidden.
"""

from dataclasses import replace

from .expressions import Expressions, Scope
from .formats import FLOAT8S
from .loops import open_loop

KINDS = ["integer", "integer", "real"]
# Some have more than the 64 elements that the front end holds in separate values.
LOCAL_SHAPES = [(1,), (3,), (4,), (1, 1), (2, 2), (2, 3), (3, 1), (1, 2, 2), (2, 1, 3), (2, 2, 2)]
LOCAL_SHAPES += [(70,), (9, 8), (5, 4, 4)]


class Body:
    """Writes the statements of one block. Each one that defines a name extends `scope`."""

    def __init__(self, draft, scope, digest, depth=0):
        self.draft = draft
        self.rng = draft.rng
        self.scope = scope
        # A variable of uint32, into which a statement may mix a value.
        self.digest = digest
        self.depth = depth

    def emit(self, write):
        """`write` makes a line of the expressions that are possible here."""
        self.draft.emit(self._bind(write))

    def _bind(self, write):
        expressions = Expressions(self.draft, self.scope)
        return lambda: write(expressions)

    def _nest(self, scope, count):
        Body(self.draft, scope, self.digest, self.depth + 1).write(count)

    def write(self, count):
        is_kernel, can_nest = self.scope.lane is not None, self.depth < 2
        weights = {
            self.store: 8 * is_kernel,
            self.scatter: 0.7 * is_kernel,
            self.mix: 2,
            self.name_value: 1.5,
            self.declare_variables: 2 if self.depth == 0 else 0.5,
            self.assign: 5 * bool(self.scope.variables),
            self.declare_array: 1.2 * is_kernel * (not self.scope.arrays),
            self.assign_element: 5 * bool(self.scope.arrays),
            self.branch: 2.5 * can_nest,
            self.loop: 3 * can_nest * is_kernel,
            self.python_loop: 0.6 * can_nest,
            self.call: 0.8 * can_nest * is_kernel,
            self.jump: (3 if self.depth else 0.4) * bool(self.scope.jumps),
        }
        outer = self.scope
        if count:
            self.rng.choices(list(weights), list(weights.values()))[0]()
            self.write(count - 1)
        self._reveal(outer)

    def _reveal(self, outer):
        """Makes the result depend on what `scope` has gained since `outer`, and forgets it."""
        for kind, text in self.scope.variables[len(outer.variables) :]:
            self._observe(kind, text)
        for kind, name, shape in self.scope.arrays[len(outer.arrays) :]:
            counters = ", ".join(self.draft.name("i") for _ in shape)
            with self.draft.block(f"for {counters} in T.grid({', '.join(map(str, shape))}):"):
                self._mix_in(kind, f"{name}[{counters}]")
        self.scope = outer

    def _observe(self, kind, text):
        if self.scope.lane is None or self.depth:
            self._mix_in(kind, text)
        else:
            dtype = "int64" if kind == "integer" else "float32"
            self.draft.emit(f"{self._add_output(dtype)} = {text}")

    def _mix_in(self, kind, text):
        if kind == "real":
            text = f"T.int32(T.min(T.max(T.float32({text}), -1000.0), 1000.0) * 1024.0)"
        self.draft.emit(f"{self.digest} = {self.digest} * 31 + T.uint32({text})")

    def _add_output(self, dtype, is_allocated=False):
        """Gives the element that belongs to this iteration or thread."""
        output = self.draft.output(dtype, (self.draft.blocks, self.scope.lanes), is_allocated)
        return f"{output}[b, {self.scope.lane}]"

    def store(self):
        def write(e):
            kind = self.rng.choice(KINDS)
            value = e.draw(kind, self.rng.choice([1, 2, 3, 3, 4]))
            dtype = "int64" if kind == "integer" else "float32"
            if self.draft.chance(0.25):
                dtype = e.draw_type(self.rng.choice([kind, kind, "real"]))
            elif kind == "real" and self.draft.chance(0.1):
                dtype = self.rng.choice(FLOAT8S)
            if dtype == "float64":
                return f"{self._add_output('int64')} = T.reinterpret(T.float64({value}), T.int64)"
            if dtype not in FLOAT8S and self.draft.chance(0.1):
                return f"{self._add_output(dtype, True)} += {value}"
            return f"{self._add_output(dtype)} = {value}"

        self.emit(write)

    def scatter(self):
        """An index that leaves its dimension must not reach the part of another iteration."""
        shape = self.rng.choice([(1,), (3,), (2, 2)])
        output = self.draft.output("int64", (self.draft.blocks, self.scope.lanes, *shape))
        place = f"{output}[b, {self.scope.lane}"
        self.emit(lambda e: f"{place}, {', '.join(map(e.index, shape))}] = {e.draw('integer', 1)}")

    def mix(self):
        self.emit(
            lambda e: f"{self.digest} = {self.digest} * 31 ^ T.uint32({e.draw('integer', 2)})"
        )

    def name_value(self):
        kind, name = self.rng.choice(KINDS), self.draft.name("t")
        self.emit(lambda e: f"{name} = {e.draw(kind, self.rng.choice([0, 1, 2]))}")
        self.scope = self.scope.add(values=[(kind, name)])

    def declare_variables(self):
        kind, name = self.rng.choice(KINDS), self.draft.name("v")
        form, places = self.rng.choice(
            [
                *[("{0}", [name])] * 3,
                ("[{0}, {1}]", [f"{name}[0]", f"{name}[-1]"]),
                ("[{0} for _ in range(2)]", [f"{name}[0]", f"{name}[1]"]),
                ('{{"a": {0}, 3: {1}}}', [f'{name}["a"]', f"{name}[3]"]),
                ("SimpleNamespace(a={0}, b={1})", [f"{name}.a", f"{name}.b"]),
            ]
        )

        def allocate(e):
            init = self.rng.choice(["", f", {e.literal(kind)}", *[f", {e.leaf(kind)}"] * 2])
            return f"T.alloc_var(T.{e.draw_type(kind)}{init})"

        self.emit(lambda e: f"{name} = {form.format(allocate(e), allocate(e))}")
        self.scope = self.scope.add(variables=[(kind, each) for each in places])

    def _update(self, e, kind, target):
        ops = ["=", "=", "+=", "+=", "-=", "*="]
        op = self.rng.choice(ops + (["^=", "|=", "&="] if kind == "integer" else ["/="]))
        if self.draft.chance(0.12):
            op = self.rng.choice(["//=", "%=", *["<<=", ">>="] * (kind == "integer")])
            return f"{target} {op} {self.rng.randint(1, 7)}"
        return f"{target} {op} {e.draw(kind, self.rng.choice([0, 1, 1, 2]))}"

    def assign(self):
        kind, target = self.rng.choice(self.scope.variables)
        others = [text for own, text in self.scope.variables if own == kind and text != target]
        if others and self.draft.chance(0.15):
            other = self.rng.choice(others)
            self.draft.emit(f"{target}, {other} = {other}, {target}")
            return
        # A name keeps the value that the variable had.
        old = self.draft.name("t") if self.draft.chance(0.15) else None
        if old:
            self.draft.emit(f"{old} = {target}")
        self.emit(lambda e: self._update(e, kind, target))
        if old:
            self._observe(kind, old)

    def declare_array(self):
        kind, name, shape = (
            self.rng.choice(KINDS),
            self.draft.name("L"),
            self.rng.choice(LOCAL_SHAPES),
        )
        dtype = Expressions(self.draft, self.scope).draw_type(kind)
        self.draft.emit(f"{name} = T.alloc_local({shape}, T.{dtype})")
        if self.draft.chance(0.3):
            self.emit(lambda e: f"T.fill({name}, {e.leaf(kind)})")
        else:
            source = self.draft.tensor("float32" if dtype == "float64" else dtype, shape, "medium")
            self.draft.emit(f"T.copy({source}, {name})")
        self.scope = self.scope.add(arrays=[(kind, name, shape)])
        self.assign_element()

    def assign_element(self):
        kind, name, shape = self.rng.choice(self.scope.arrays)
        self.emit(lambda e: self._update(e, kind, e.element(name, shape)))

    def branch(self):
        for word in ["if", *["elif"] * self.rng.choice([0, 0, 1, 2])]:
            with self.draft.block(self._bind(lambda e, word=word: f"{word} {e.condition(1)}:")):
                self._write_arm()
        if self.draft.chance(0.5):
            with self.draft.block("else:"):
                self._write_arm()

    def _write_arm(self):
        self._mix_in("integer", self.rng.randint(1, 99))
        self._nest(self.scope, self.rng.choice([0, 1, 1, 2]))
        if self.scope.jumps and self.draft.chance(0.15):
            self.draft.emit(self.rng.choice(self.scope.jumps))

    def jump(self):
        with self.draft.block(self._bind(lambda e: f"if {e.condition(1)}:")):
            self.draft.emit(self.rng.choice(self.scope.jumps))
        self._mix_in("integer", self.rng.randint(1, 99))

    def loop(self):
        with open_loop(self.draft, self.scope) as (scope, counter):
            self._mix_in("integer", counter)
            self._nest(scope, self.rng.choice([0, 1, 2, 2]))

    def python_loop(self):
        name = self.draft.name("c")
        items = self.rng.sample([1, 2, 3, 5, -1, -4], self.rng.choice([1, 2, 2]))
        scope = replace(self.scope.add(constants=[name]), jumps=())
        with self.draft.block(f"for {name} in {self.rng.choice([items, tuple(items)])}:"):
            if self.draft.chance(0.4):
                with self.draft.block(f"if {name} == {self.rng.choice(items)}:"):
                    self.draft.emit(self.rng.choice(["break", "continue"]))
            self._mix_in("integer", name)
            self._nest(scope, 1)

    def call(self):
        """The macro takes values, the hash, and maybe a variable that it changes."""
        macro, result = self.draft.name("macro"), self.draft.name("t")
        kind = self.rng.choice(KINDS)
        passed = self.rng.sample(self.scope.variables, min(len(self.scope.variables), 1))
        scope = Scope(None, 0, (("integer", "n"), ("real", "x")))
        scope = scope.add(variables=[(own, "target") for own, _ in passed])
        with self.draft.macro(
            f"def {macro}(n, x, digest: T.Ref{', target: T.Ref' * len(passed)}):"
        ):
            body = Body(self.draft, scope, "digest", 1)
            body.write(2)
            body.emit(lambda e: f"return {e.draw(kind, 1)}")
        references = ", ".join([self.digest, *(text for _, text in passed)])
        self.emit(
            lambda e: f"{result} = {macro}({e.leaf('integer')}, {e.leaf('real')}, {references})"
        )
        self._observe(kind, result)
        self.scope = self.scope.add(values=[(kind, result)])


def write_body(draft, scope, count):
    digest = draft.name("h")
    draft.emit(f"{digest} = T.alloc_var(T.uint32)")
    body = Body(draft, scope, digest)
    body.write(count)
    draft.emit(f"{draft.output('uint32', (draft.blocks, scope.lanes))}[b, {scope.lane}] = {digest}")
