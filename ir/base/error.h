#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace tgauge {

/// The user's mistake. The message gives the place and the remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Legal input that needs something Tensorgauge lacks. The message names that thing.
struct UnsupportedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A broken invariant: our mistake.
struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> format, Args&&... args) {
  throw UnsupportedError(fmt::format(format, std::forward<Args>(args)...));
}

/// Rejects the input unless `condition` holds. The message is only formatted on failure.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) reject(format, std::forward<Args>(args)...);
}

[[noreturn]] inline void broken(std::string_view what) { throw InternalError(std::string(what)); }

inline void invariant(bool condition, std::string_view what) {
  if (!condition) broken(what);
}

/// Runs `work`, and puts `place` in front of any complaint that it makes about the input.
template <class Work>
decltype(auto) at_place(std::string_view place, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const InputError& error) {
    reject("{}: {}", place, error.what());
  } catch (const UnsupportedError& error) {
    unsupported("{}: {}", place, error.what());
  }
}

}  // namespace tgauge
