/*===- Program.h - Compiling and launching Tile programs ----------*- C -*-===*\
|*
|* A call that fails returns NULL or a non-zero status, and leaves a message in
|* tileGetLastError(). Several threads may use one program at once.
|*
\*===----------------------------------------------------------------------===*/

#ifndef TILE_C_PROGRAM_H
#define TILE_C_PROGRAM_H

#include "Tile-c/Runtime.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TileProgram TileProgram;

/* Each is named and written like tile-run's flag: "device", "target",
   "function", "seed", "tuning", and any number of "set" ("block_M=128"),
   "disable" and "tuned-for". "cache" names a folder that keeps compiled code,
   and "cache-bytes" bounds its size, which is 1 GiB by default. "gpu" is the
   number of the GPU that the program is first compiled for, and runs tensors
   in host memory on. */
typedef struct TileOption {
  const char *name;
  const char *value;
} TileOption;

/* Compiles `size` bytes of MLIR text or bytecode. Messages call them `name`.
   If a target is named, it initialises no driver, so the process can fork. If
   none is, each GPU gets its own chip's code, at its first launch. */
TileProgram *tileProgramCreate(const char *name, const char *source,
                               size_t size, const TileOption *options,
                               size_t optionCount);
/* Kernels stay loaded, so launches and graphs that are under way are safe. */
void tileProgramDestroy(TileProgram *program);

/* These give text that is valid until this thread asks for more. */

/* JSON with the program's "function", "target", "device" and "arguments". */
const char *tileProgramDescribe(TileProgram *program);
/* What the compiler has had to say, such as why it left a fast path. */
const char *tileProgramGetRemarks(TileProgram *program);
/* The kernels for well-aligned arguments, as PTX or AMDGCN. */
const char *tileProgramGetAssembly(TileProgram *program);
/* JSON with a "text" on what the compiler has chosen, and "pictures" of the
   layouts, each with a "title", a "file_name" and its "svg". */
const char *tileProgramExplain(TileProgram *program);

/* Queues the program on a CUDA or HIP stream of GPU number `gpu`, where the
   tensors lie. The context is the thread's current one if that is the GPU's,
   and else the primary one. A graph can capture the call. */
int32_t tileProgramLaunch(TileProgram *program, const TileTensor *arguments,
                          size_t argumentCount, int32_t gpu, void *stream);
/* Like tileProgramLaunch on the null stream, but returns when the GPU is idle.
 */
int32_t tileProgramLaunchAndWait(TileProgram *program,
                                 const TileTensor *arguments,
                                 size_t argumentCount, int32_t gpu);
/* Runs the program to its end on tensors in host memory. */
int32_t tileProgramRun(TileProgram *program, const TileTensor *arguments,
                       size_t argumentCount);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_PROGRAM_H */
