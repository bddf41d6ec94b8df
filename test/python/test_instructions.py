# RUN: %pytest %s
"""The simulator's instructions, on kernels that no pass has made."""

import re

import numpy as np
import pytest
from support import assert_same, lower, program

import tile_mlir

MATRIX = (
    "shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>"
)


def kernel(body, *, threads=32, blocks=1, launch="", attributes="", device="sim", seed=0):
    """Runs `body` on 1024 i32 of %data and as many of %shared, which %base points to.

    It may use %tid, %t (the same as an index), %warp, %bar (room for an mbarrier) and constants
    such as %i4 and %c4.
    """
    constants = [
        f"%{kind}{number} = arith.constant {number} : {'i32' if kind == 'i' else 'index'}"
        for kind, number in sorted(set(re.findall(r"%([ic])(\d+)\b", body + " %c0 %i32")))
    ]
    source = f"""
      !data = memref<1024xi32>
      !shared = memref<1024xi32, 3>
      func.func @test(%data: !data {{tile.alignment = 16, tile.read, tile.written}}) {{
        %blocks = arith.constant {blocks} : index
        tile.launch_kernel @kernels::@kernel grid(%blocks) threads {threads} shared_bytes 4096
            min_registers 0 {launch} (%data : !data)
        return
      }}
      gpu.module @kernels [#tile.back_end] {{
        llvm.mlir.global private @bar() {{addr_space = 3 : i32, alignment = 8}} : i64
        memref.global @arena : memref<0xi8, 3> {{alignment = 1024}}
        gpu.func @kernel(%data: !data) kernel attributes {{{attributes}}} {{
          {" ".join(constants)}
          %all = arith.constant -1 : i32
          %t = gpu.thread_id x
          %tid = arith.index_cast %t : index to i32
          %warp = arith.divui %tid, %i32 : i32
          %first = arith.cmpi eq, %t, %c0 : index
          %bar = llvm.mlir.addressof @bar : !llvm.ptr<3>
          %arena = memref.get_global @arena : memref<0xi8, 3>
          %shared = memref.view %arena[%c0][] : memref<0xi8, 3> to !shared
          %index = memref.extract_aligned_pointer_as_index %shared : !shared -> index
          %address = arith.index_cast %index : index to i32
          %base = llvm.inttoptr %address : i32 to !llvm.ptr<3>
          {body}
          gpu.return
        }}
      }}
    """
    compiled = tile_mlir.loads(lower(source, "from=nvvm until=nvvm"), device=device, seed=seed)

    def run():
        data = np.arange(1024, dtype=np.int32)
        compiled(data)
        return data

    return run


@pytest.mark.parametrize(
    ("mode", "clamp", "source"),
    [
        ("idx", 31, lambda lane: 5),
        ("bfly", 31, lambda lane: lane ^ 5),
        ("up", 0, lambda lane: lane - 5 if lane >= 5 else lane),
        ("down", 31, lambda lane: lane + 5 if lane < 27 else lane),
        ("idx", 0x181F, lambda lane: lane // 8 * 8 + 5),
        ("up", 0x1800, lambda lane: lane - 5 if lane % 8 >= 5 else lane),
        ("down", 0x181F, lambda lane: lane + 5 if lane % 8 < 3 else lane),
    ],
)
def test_shuffle(device, mode, clamp, source):
    body = f"""
        %other = nvvm.shfl.sync {mode} %all, %tid, %i5, %i{clamp} : i32 -> i32
        memref.store %other, %data[%t] : !data
    """
    found = kernel(body, threads=64, device=device)()[:64]
    assert_same(found, [t // 32 * 32 + source(t % 32) for t in range(64)])


@pytest.mark.parametrize("load", ["row", "col"])
@pytest.mark.parametrize("store", ["row", "col"])
def test_matrices(device, load, store):
    """Loads four matrices, shows the registers, and stores them again."""
    four = "!llvm.struct<(i32, i32, i32, i32)>"
    body = f"""
        %at = arith.muli %t, %c4 : index
        %row = vector.load %data[%at] {{alignment = 16}} : !data, vector<4xi32>
        vector.store %row, %shared[%at] {{alignment = 16}} : !shared, vector<4xi32>
        gpu.barrier
        %own = llvm.getelementptr %base[%tid] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i128
        %loaded = nvvm.ldmatrix %own {{num = 4 : i32, layout = #nvvm.mma_layout<{load}>, {MATRIX}}}
            : (!llvm.ptr<3>) -> {four}
        {" ".join(f"%r{n} = llvm.extractvalue %loaded[{n}] : {four}" for n in range(4))}
        gpu.barrier
        nvvm.stmatrix %own, %r0, %r1, %r2, %r3 {{layout = #nvvm.mma_layout<{store}>, {MATRIX}}}
            : !llvm.ptr<3>, i32, i32, i32, i32
        gpu.barrier
        %back = vector.load %shared[%at] {{alignment = 16}} : !shared, vector<4xi32>
        vector.store %back, %data[%at] {{alignment = 16}} : !data, vector<4xi32>
        %later = arith.addi %t, %c128 : index
        memref.store %r2, %data[%later] : !data
    """
    found = kernel(body, device=device)().view(np.int16)
    matrices = np.arange(128, dtype=np.int32).view(np.int16).reshape(4, 8, 8)
    held = matrices.mT if load == "col" else matrices
    assert_same(found[256:320], held[2].ravel())
    assert_same(found[:256], (held.mT if store == "col" else held).ravel())


def test_seed_decides_the_schedule():
    """Each warp that leaves the barrier first finds the race from its own side."""
    body = "gpu.barrier\nmemref.store %tid, %shared[%c0] : !shared"

    def message(seed):
        with pytest.raises(tile_mlir.TileError, match=f"race: .* with seed {seed}") as raised:
            kernel(body, threads=256, seed=seed)()
        return re.search(r"thread \d+", str(raised.value))[0]

    assert message(1) == message(1)
    assert len({message(seed) for seed in range(6)}) > 2


def test_a_warp_barrier_orders_only_its_warp():
    body = """
        memref.store %tid, %shared[%t] : !shared
        nvvm.bar.warp.sync %all : i32
        %other = arith.xori %t, %cDISTANCE : index
        %value = memref.load %shared[%other] : !shared
        memref.store %value, %data[%t] : !data
    """
    assert_same(kernel(body.replace("DISTANCE", "31"), threads=64)()[:64], np.arange(64) ^ 31)
    with pytest.raises(tile_mlir.TileError, match=r"error: (race|unwritten): "):
        kernel(body.replace("DISTANCE", "32"), threads=64)()


INIT = "scf.if %first { nvvm.mbarrier.init %bar, %i{} : !llvm.ptr<3>, i32 }\ngpu.barrier\n"
WAIT = "nvvm.mbarrier.try_wait.parity %bar, %i0, %i9 : !llvm.ptr<3>, i32, i32\n"
ARRIVE = "nvvm.mbarrier.arrive %bar : !llvm.ptr<3>\n"


def init(count):
    return INIT.replace("{}", str(count))


def test_mbarrier_orders_its_arrivals(device):
    body = f"""
        {init(64)}
        memref.store %tid, %shared[%t] : !shared
        {ARRIVE} {WAIT}
        %other = arith.subi %c63, %t : index
        %value = memref.load %shared[%other] : !shared
        memref.store %value, %data[%t] : !data
    """
    assert_same(kernel(body, threads=64, device=device)()[:64], np.arange(64)[::-1])


EXCHANGE = """
    %producer = arith.cmpi ult, %warp, %i4 : i32
    scf.if %producer { nvvm.setmaxregister decrease 40 } else { nvvm.setmaxregister increase COUNT }
    memref.store %warp, %data[%t] : !data
"""
BOUNDS = "known_block_size = array<i32: 384, 1, 1>, nvvm.minctasm = 1 : i32"


def test_register_pool():
    def run(count):
        return kernel(EXCHANGE.replace("COUNT", str(count)), threads=384, attributes=BOUNDS)()

    assert_same(run(232)[:384], np.arange(384) // 32)
    with pytest.raises(tile_mlir.TileError, match=r"deadlock: .* for 72 more registers each"):
        run(240)
    with pytest.raises(tile_mlir.TileError, match="cannot increase its 168 registers to 160"):
        run(160)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "memref.store %tid, %data[%c1024] : !data",
            "out of range: thread .* writes 4 bytes of global",
        ),
        ("memref.store %tid, %shared[%c1024] : !shared", "out of range: .* at shared address 5120"),
        ("memref.store %tid, %data[%c0] : !data", "race: thread .* writes global memory"),
        (
            """%v = vector.load %data[%c1] {alignment = 8} : !data, vector<2xi32>
            vector.store %v, %data[%c4] : !data, vector<2xi32>""",
            "misaligned: .* a global address that is 4 bytes past a multiple of 8",
        ),
        (
            """%v = arith.constant dense<0> : vector<4xi32>
            vector.store %v, %shared[%c2] {alignment = 16} : !shared, vector<4xi32>""",
            "misaligned: .* a shared address that is 8 bytes past a multiple of 16",
        ),
        (ARRIVE, "unwritten: .* mbarrier"),
        (init(65) + ARRIVE + WAIT, "deadlock: threads 0 to 63 wait .* lacks 1 of 65 arrivals"),
        (
            init(1)
            + "scf.if %first { nvvm.mbarrier.arrive.expect_tx %bar, %i16 : !llvm.ptr<3>, i32 }\n"
            + WAIT,
            "deadlock: .* lacks 0 of 1 arrivals and 16 bytes",
        ),
        (
            init(1) + "nvvm.mbarrier.arrive %bar, %i2 : !llvm.ptr<3>",
            "out of range: .* brings 2 arrivals",
        ),
        ("scf.if %first { gpu.barrier }", "deadlock: thread 0 waits here for the rest of the warp"),
        (
            "%own = arith.cmpi eq, %warp, %i0 : i32\nscf.if %own { gpu.barrier }",
            "deadlock: threads 0 to 31 wait here for barrier 0, .* 32 threads have ended",
        ),
        (
            "scf.if %first { gpu.barrier } else { nvvm.bar.warp.sync %all : i32 }",
            "divergence: thread",
        ),
        ("tile.named_barrier 1 threads 48", "there is no barrier 1 for 48 threads"),
        ("nvvm.setmaxregister decrease 40", "needs the kernel's minnctapersm"),
        ("nvvm.breakpoint", "the simulator does not model"),
        ("nvvm.cluster.wait", "deadlock: .* where it has not arrived"),
        ("nvvm.cluster.arrive\nnvvm.cluster.arrive", "divergence: .* again before it has waited"),
        (
            """%old = memref.atomic_rmw addi %tid, %data[%c0] : (i32, !data) -> i32
            scf.if %first { memref.store %tid, %data[%c0] : !data }""",
            "race: thread .* global memory",
        ),
        (
            "%old = memref.atomic_rmw addi %tid, %shared[%t] : (i32, !shared) -> i32",
            "unwritten: ",
        ),
        (
            init(1) + "llvm.store %tid, %bar : i32, !llvm.ptr<3>",
            "out of range: .* holds an mbarrier",
        ),
        (init(1) + init(1), "out of range: .* holds an mbarrier"),
        (
            init(1) + f"scf.if %first {{ {ARRIVE} {ARRIVE} }}",
            "race: thread 0 arrives at an mbarrier, but follows no wait for its last phase",
        ),
        (
            init(1) + f"scf.if %first {{ {ARRIVE} }} {WAIT} scf.if %first {{ {ARRIVE} }}",
            "race: nothing keeps the mbarrier's next phase|deadlock: ",
        ),
        ("tile.named_barrier 1 threads 32", "race: more warps use barrier 1"),
        ("nvvm.wgmma.fence.aligned", "divergence: a whole warpgroup must run this, but warp 2"),
        ("scf.if %first { nvvm.wgmma.commit.group.sync.aligned }", "for the rest of the warp"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_faults(body, message, seed):
    with pytest.raises(tile_mlir.TileError, match=message):
        kernel(body, threads=64, seed=seed)()


def test_an_early_kernel_waits_before_it_touches_tensors():
    store = "memref.store %i0, %data[%t] : !data"
    assert not kernel(f"nvvm.griddepcontrol wait\n{store}", launch="early")()[:32].any()
    with pytest.raises(tile_mlir.TileError, match="the launch before may not have ended"):
        kernel(store, launch="early")()


SWAP = """
    %rank = nvvm.read.ptx.sreg.cluster.ctarank : i32
    %other = arith.xori %rank, {flip} : i32
    memref.store %rank, %shared[%t] : !shared
    {before}
    %there = nvvm.mapa %base, %other : !llvm.ptr<3> -> !llvm.ptr<7>
    %value = llvm.load %there : !llvm.ptr<7> -> i32
    {after}
    %block = gpu.block_id x
    scf.if %first {{ memref.store %value, %data[%block] : !data }}
"""
MEET = "nvvm.cluster.arrive\nnvvm.cluster.wait"


def exchange(flip="%i1", before=MEET, after=MEET, **options):
    body = SWAP.format(flip=flip, before=before, after=after)
    return kernel(body, blocks=4, launch="cluster [2]", **options)()


def test_blocks_of_a_cluster_read_each_other(device):
    assert exchange(device=device)[:5].tolist() == [1, 0, 1, 0, 4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"flip": "%i2"}, "out of range: .* of a cluster of 2"),
        ({"before": ""}, "race: |unwritten: "),
        ({"before": "nvvm.cluster.arrive.relaxed\nnvvm.cluster.wait"}, "race: "),
        ({"after": ""}, "in flight: the block ends without waiting"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_faults_of_clusters(change, message, seed):
    with pytest.raises(tile_mlir.TileError, match=message):
        exchange(seed=seed, **change)


def test_store_between_the_rows_of_a_view():
    source = program("Y: ?x?xf32, strided<[?, 1]>", "tile.store %zero, %Y[%c0, %c50]")
    unguarded = re.sub(r'llvm.icmp "u[lg]t"', 'llvm.icmp "ne"', lower(source, "until=nvvm"))
    with pytest.raises(tile_mlir.TileError, match="out of range: thread 0 writes 4 bytes"):
        tile_mlir.loads(unguarded, device="sim")(np.ones((4, 64), np.float32)[:, :40])
