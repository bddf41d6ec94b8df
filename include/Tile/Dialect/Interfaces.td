//===- Interfaces.td - What passes ask of ops --------------*- tablegen -*-===//

#ifndef TILE_DIALECT_INTERFACES_TD
#define TILE_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Tile_OpInterface<string name, list<Interface> bases = []> : OpInterface<name, bases> {
  let cppNamespace = "::mlir::tile";
}

def Tile_AsyncWorkOpInterface : Tile_OpInterface<"AsyncWorkOpInterface"> {
  let description = [{
    Work that hardware may go on with after the threads have passed the op. Until
    `tile-place-waits` has run, it still counts as finished when the next op begins.
  }];
  let methods = [
    InterfaceMethod<"How threads learn that the work is done, which implies its proxy.",
                    "Completion", "getCompletion">,
    InterfaceMethod<"Whether the IR says that the work stays in flight after the op.",
                    "bool", "isInFlight", (ins), "", "return true;">,
    InterfaceMethod<"Marks the work as in flight. Something must then await it.",
                    "void", "leaveInFlight", (ins), "", "">,
    InterfaceMethod<[{
      Emits a wait for this work. Without `awaitsTensor`, the wait may end before a
      tensor that the work writes is up to date.
    }], "void", "emitWait", (ins "::mlir::OpBuilder &":$b, "bool":$awaitsTensor), "",
    [{ llvm_unreachable("such work is awaited in groups"); }]>,
  ];
}

def Tile_WaitOpInterface : Tile_OpInterface<"WaitOpInterface"> {
  let description = [{
    Waits for asynchronous work. Its memory effects are those of the work that it
    finishes, which count as happening here.
  }];
  let methods = [InterfaceMethod<"The kind of work.", "Completion", "getCompletion">];
}

def Tile_MatrixOpInterface : Tile_OpInterface<"MatrixOpInterface"> {
  let description = [{
    Adds a matrix product to an accumulator, on tensor cores if it has an instruction.
  }];
  let methods = [
    InterfaceMethod<"The left operand.", "::mlir::Value", "getA">,
    InterfaceMethod<"The right operand.", "::mlir::Value", "getB">,
    InterfaceMethod<"The fragment that takes the sum.", "::mlir::Value", "getAccumulator">,
    InterfaceMethod<"Whether the accumulator's old value is dropped.", "bool", "getClear">,
    InterfaceMethod<"The chosen instruction and its split among warps, or null.",
                    "InstructionAttr", "getInstructionAttr">,
    InterfaceMethod<"That instruction's row in the chip's table, or null.",
                    "const MatrixInstruction *", "getMatrixInstruction">,
    InterfaceMethod<[{
      Whether the instructions start from zero, and threads add their results to the
      accumulator (FP8 promotion). The gemm is then synchronous, even as a wgmma.
    }], "bool", "promotesSums">,
  ];
}

#endif // TILE_DIALECT_INTERFACES_TD
