#pragma once

#include "simulator/instructions/decoder.h"
#include "simulator/ptx/module.h"

namespace tgauge::gpu::sim {

/// The module points into the decoder.
Module read_module(const std::string& ptx, int architecture, Decoder& decoder);

}  // namespace tgauge::gpu::sim
