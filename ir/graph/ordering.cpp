#include "ir/graph/ordering.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <string_view>
#include <unordered_map>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

using Definers = std::unordered_map<std::string_view, size_t>;

/// Walks back through nodes that still wait, which must come round to one of them again.
[[noreturn]] void reject_cycle(const std::vector<NodeLinks>& nodes, const Definers& definers,
                               const std::vector<size_t>& waiting) {
  size_t node =
      std::ranges::find_if(waiting, [](size_t count) { return count > 0; }) - waiting.begin();
  std::vector<bool> seen(nodes.size());
  std::string_view name;
  while (!seen[node]) {
    seen[node] = true;
    name = *std::ranges::find_if(nodes[node].reads, [&](const std::string& read) {
      const auto found = definers.find(read);
      return found != definers.end() && waiting[found->second] > 0;
    });
    node = definers.at(name);
  }
  reject("node {}: its result {} depends on itself; a graph can't have a cycle", node,
         in_quotes(name));
}

}  // namespace

std::vector<size_t> runnable_order(const std::vector<NodeLinks>& nodes) {
  Definers definers;
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (const std::string& name : nodes[node].defines) {
      if (!name.empty() && !definers.emplace(name, node).second) {
        reject("node {}: {} is defined twice; give each value its own name", node, in_quotes(name));
      }
    }
  }

  std::vector<size_t> waiting(nodes.size());
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (const std::string& name : nodes[node].reads) {
      if (const auto found = definers.find(name); found != definers.end()) {
        readers[found->second].push_back(node);
        ++waiting[node];
      }
    }
    if (waiting[node] == 0) ready.push(node);
  }

  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const size_t reader : readers[order.back()]) {
      if (--waiting[reader] == 0) ready.push(reader);
    }
  }
  if (order.size() < nodes.size()) reject_cycle(nodes, definers, waiting);
  return order;
}

}  // namespace tgauge
