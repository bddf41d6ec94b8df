// RUN: tile-dialect-test | FileCheck %s

#include "Tile-c/Dialect.h"

#include "mlir-c/Pass.h"

#include <stdio.h>

static void print(MlirStringRef text, void *unused) {
  fwrite(text.data, 1, text.length, stdout);
}

int main(void) {
  // CHECK: !tile.shared<8xf16>
  MlirContext bare = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__tile__(), bare);
  MlirStringRef type = mlirStringRefCreateFromCString("!tile.shared<8xf16>");
  mlirTypePrint(mlirTypeParseGet(bare, type), print, NULL);
  mlirContextDestroy(bare);

  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterTileDialects(registry);
  mlirRegisterTilePasses();
  mlirRegisterTilePasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  MlirModule module = mlirModuleCreateParse(
      context,
      mlirStringRefCreateFromCString(
          "func.func @f(%A: memref<4xf32>) {"
          "  linalg.exp ins(%A : memref<4xf32>) outs(%A : memref<4xf32>)"
          "  return }"));
  MlirPassManager pm = mlirPassManagerCreate(context);
  mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(pm),
      mlirStringRefCreateFromCString(
          "convert-linalg-to-tile,tile-pipeline{until=binary launch=gpu}"),
      print, NULL);
  MlirOperation top = mlirModuleGetOperation(module);
  if (mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(pm, top)))
    return 1;
  // CHECK: gpu.launch_func @kernels::@f_kernel
  // CHECK: gpu.binary @kernels
  mlirOperationPrint(top, print, NULL);
}
