#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tgauge {

/// The names that a node of a file reads and defines. An empty name is an omitted one.
struct NodeLinks {
  std::vector<std::string> reads;
  std::vector<std::string> defines;
};

/// An order in which a file's nodes can run: their own, if that works. Rejects a cycle.
std::vector<size_t> runnable_order(const std::vector<NodeLinks>& nodes);

}  // namespace tgauge
