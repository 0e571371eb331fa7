#pragma once

#include <string>
#include <string_view>

#include "ir/base/files.h"
#include "ir/case/case.h"

/// The case file. docs/case.schema.json describes it.
namespace tgauge {

/// Only a case that holds its ONNX model or a PyTorch program needs more than format 1.
inline constexpr int kCaseFormat = 2;

/// A tensor's data file must lie in `folder`.
Case parse_case(std::string_view text, const fs::path& folder = ".");
Case read_case_file(const fs::path& path);

/// A program gets every tensor as bytes, which are far quicker to write and to read than decimals.
enum class Reader : uint8_t { Person, Program };

/// The whole case as text, one node a line.
std::string case_text(const Case& test_case, Reader reader = Reader::Person);

/// The tensors of a very large case go into a file beside it, named `path` plus ".data".
void write_case_file(const Case& test_case, const fs::path& path);

}  // namespace tgauge
