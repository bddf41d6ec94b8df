# RUN: %pytest %s
# RUN: %pytest %s --device=cpu
# RUN: %pytest %s --target=gfx942
"""The random generators: Philox4x32-10 as its paper defines it, and the others as cuRAND does."""

import numpy as np
import pytest
from support import assert_same, program

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
WORD = 2**32
SEED = 0x123456789ABCDEF


def philox(key, counter):
    words = [counter >> shift & WORD - 1 for shift in (0, 32, 64, 96)]
    for step in range(10):
        low, high = (key + step * 0x9E3779B9) % WORD, (key // WORD + step * 0xBB67AE85) % WORD
        first, second = divmod(words[0] * 0xD2511F53, WORD), divmod(words[2] * 0xCD9E8D57, WORD)
        words = [second[0] ^ words[1] ^ low, second[1], first[0] ^ words[3] ^ high, first[1]]
    return words


def streams(sequences, count, offset=0):
    return np.uint32(
        [
            [philox(SEED, each << 64 | at // 4)[at % 4] for at in range(offset, offset + count)]
            for each in sequences
        ]
    )


def draw(function, dtype, count, *, start=lambda t: T.rng_init(SEED), blocks=2, threads=48):
    @T.prim_func
    def kernel(Y: T.Tensor((blocks * threads, count), dtype)):
        with T.Kernel(blocks, threads=threads) as block:
            t = block * threads + T.get_thread_binding()
            start(t)
            for i in range(count):
                Y[t, i] = function()

    return tile_mlir.compile(kernel, out_idx=0)()


def test_the_known_answers_of_random123(build):
    body = """
        %key = tile.load %X[%x, %c0]
        %low = tile.load %X[%x, %c1]
        %high = tile.load %X[%x, %c2]
        %w0, %w1, %w2, %w3 = tile.philox %key, %low, %high
    """
    body += "\n".join(f"tile.store %w{n}, %Y[%x, %c{n}]" for n in range(4))
    kernel = build(program("X: 3x3xi64, Y: 3x4xi32", body, grid=(3,)))
    pi = [0x299F31D0A4093822, 0x85A308D3243F6A88, 0x0370734413198A2E]
    expected = [
        [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8],
        [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ]
    assert_same(kernel(np.uint64([[0] * 3, [2**64 - 1] * 3, pi]).view("i8")).view("u4"), expected)
    assert philox(pi[0], pi[2] << 64 | pi[1]) == expected[2]


def test_each_thread_has_a_sequence_of_its_own():
    assert_same(draw(T.rng_rand, "uint32", 9), streams(range(96), 9))


@pytest.mark.parametrize("offset", [3, 2**34 - 2])
def test_sequences_and_offsets(offset):
    found = draw(
        T.rng_rand, "uint32", 6, start=lambda t: T.rng_init(SEED, T.int64(t) << 30, offset)
    )
    assert_same(found, streams([t << 30 for t in range(96)], 6, offset))


def test_a_stream_advances_only_where_its_thread_draws():
    @T.prim_func
    def kernel(seed: T.int64, Y: T.Tensor((4, 64), "uint32")):
        with T.Kernel(1, threads=64):
            T.rng_init(seed)
            if T.get_thread_binding() % 3 == 0:
                T.rng_rand()
            for i, j in T.Parallel(4, 64):
                Y[i, j] = T.rng_rand()

    words = streams(range(64), 5).T
    expected = np.where(np.arange(64) % 3 == 0, words[1:], words[:-1])
    assert_same(tile_mlir.compile(kernel, out_idx=1)(SEED), expected)


def test_uniform_floats():
    words = streams(range(96), 4)
    expected = words.astype("f4").astype("f8") * 2.0**-32 + 2.0**-33
    assert_same(draw(T.rng_rand_float, "float32", 4), expected)
    assert_same(draw(lambda: T.rng_rand_float(64), "float64", 4), (words + 1.0) * 2.0**-32)


FAR = (7 * 2**40 + 42, 2**33 + 77, 1000003)


# What cuRAND 13.0 gives on the host: two words, a float32, a float64 and a word.
@pytest.mark.parametrize(
    ("name", "start", "expected"),
    [
        (
            "XORWOW",
            (0, 0, 0),
            [3179217846, 1883133293, 0.517012656, 0.071367583822620595, 1986458431],
        ),
        ("XORWOW", FAR, [938195420, 1261857796, 0.739744663, 0.76774141341675661, 3063785488]),
        (
            "MRG32k3a",
            (0, 0, 0),
            [545508615, 1368065476, 0.309186012, 0.82584686311939604, 951893240],
        ),
        ("MRG32k3a", FAR, [1279359548, 2908496213, 0.401214689, 0.38097537858967068, 2216711789]),
    ],
)
def test_the_other_generators(name, start, expected):
    draws = [T.rng_rand, T.rng_rand, T.rng_rand_float, lambda: T.rng_rand_float(64), T.rng_rand]

    @T.prim_func
    def kernel(seed: T.int64, sequence: T.int64, offset: T.int64, Y: T.Tensor((5,), "float64")):
        with T.Kernel(1, threads=1):
            T.rng_init(seed, sequence, offset, f"curandState{name}_t")
            for n, function in enumerate(draws):
                Y[n] = function()

    found = tile_mlir.compile(kernel, out_idx=-1)(*start)
    assert found.tolist() == [*expected[:2], float(np.float32(expected[2])), *expected[3:]]


def test_normal_floats():
    found = draw(lambda: T.rng_rand_float(dist="normal"), "float32", 64)
    # Kolmogorov and Smirnov's bound, which a true sample passes 999 times in 1000.
    bound = 1.95 / np.sqrt(found.size)
    for point, share in {-2: 0.02275, -1: 0.15866, 0: 0.5, 1: 0.84134, 2: 0.97725}.items():
        assert abs((found < point).mean() - share) < bound
