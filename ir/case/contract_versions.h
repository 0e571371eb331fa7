#pragma once

#include <string_view>

#include "ir/case/contract.h"

/// A name such as "portable" moves on with each release, and stored work must not move with it.
namespace tgauge {

/// "portable" for "portable@2".
std::string_view without_version(std::string_view name);

/// Whether this names a built-in contract and leaves its version open.
bool leaves_version_open(std::string_view name);

/// Whether no later version of this built-in contract exists.
bool is_newest(const Contract& builtin);

/// Whether the two are equal, or `later` is a later version of the built-in contract `earlier`.
bool continues(const Contract& later, const Contract& earlier);

/// The version of `current` that `stored_name` names, or else `current` itself.
Contract version_named(const Contract& current, std::string_view stored_name);

Contract first_version(const Contract& current);

}  // namespace tgauge
