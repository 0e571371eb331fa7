#pragma once

#include <llvm-c/Types.h>

#include "lowering/faults.h"
#include "lowering/loops/program.h"

namespace tgauge::codegen {

inline constexpr const char* kEntryName = "tgauge_run";

/// Runs the iterations of a parallel loop from `first` up to `end`, which must be at least one.
using Task = void (*)(void* shared, int64_t first, int64_t end);
/// Shares out `extent` iterations, and waits for them.
using ParallelFor = void (*)(Task task, void* shared, int64_t extent);

/// Takes the address of each storage, by id. Before it starts a kernel, it stores that kernel's
/// number, so that a fault can be traced.
using Entry = void (*)(void* const* storages, volatile int32_t* running_kernel,
                       ParallelFor parallel_for);

/// Adds a function for each kernel to an empty module, and the `Entry` that calls them in order.
void emit_program(const loops::Program& program, Fault fault, LLVMModuleRef handle);

}  // namespace tgauge::codegen
