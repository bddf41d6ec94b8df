"""A case as a script, whose call also passes addresses."""

import re

from ..python_kernels import Case, script

_CALL = '''

def call(compiled, found, device):
    """A P is passed as its address, and an R as a table of the addresses of its rows."""
    import ctypes

    driver = ctypes.CDLL("libcuda.so.1") if device == "cuda" else None

    def run(function, *operands):
        if status := getattr(driver, function)(*operands):
            raise RuntimeError(f"{function} fails with {status}")

    if driver:
        context = ctypes.c_void_p()
        run("cuInit", 0)
        run("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        run("cuCtxSetCurrent", context)
    given, copies = dict(found), []
    for name, array in found.items():
        if name[0] in "PR":
            host = address = ctypes.c_uint64(array.ctypes.data)
            if driver:
                address, size = ctypes.c_uint64(), ctypes.c_size_t(array.nbytes)
                run("cuMemAlloc_v2", ctypes.byref(address), size)
                run("cuMemcpyHtoD_v2", address, host, size)
                run("cuCtxSynchronize")
                copies.append((host, address, size))
            rows = address.value + array.strides[0] * np.arange(len(array))
            given[name] = address.value if name[0] == "P" else rows
    compiled(*given.values())
    for host, address, size in copies:
        run("cuCtxSetCurrent", context)
        run("cuMemcpyDtoH_v2", host, address, size)
        run("cuMemFree_v2", address)
'''


def write_script(case: Case, **options: object) -> str:
    has_addresses = re.search(r"T\.ptr", case.source)
    return script.write_script(case, _CALL if has_addresses else script.PLAIN_CALL, **options)
