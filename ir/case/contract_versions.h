#pragma once

#include <string_view>

#include "ir/case/contract.h"

/// A name such as "portable" moves on with each release, and stored work must not move with it.
namespace tgauge {

/// Whether this names a built-in contract and leaves its version open.
bool leaves_version_open(std::string_view name);

/// Whether the two are equal, or `later` is a later version of the built-in contract `earlier`.
bool continues(const Contract& later, const Contract& earlier);

/// The version of `current` that `stored_name` names, or else `current` itself.
Contract version_named(const Contract& current, std::string_view stored_name);

Contract first_version(const Contract& current);

}  // namespace tgauge
