#pragma once

#include <string>

#include "ir/case/contract.h"
#include "ir/json/document.h"

namespace tgauge {

/// Reads a built-in contract's name, or a contract written out.
Contract read_contract(const JsonView& json);

/// Every term and setting, with no reference to another contract.
Json contract_json(const Contract& contract);

/// A built-in contract's name, or else the path of a contract file.
Contract load_contract(const std::string& name_or_path);

}  // namespace tgauge
