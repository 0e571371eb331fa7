#pragma once

#include <string>
#include <string_view>

#include "ir/base/files.h"
#include "ir/base/tensor.h"
#include "ir/json/case_json.h"
#include "ir/json/document.h"

namespace tgauge {

/// Reads the tensors of one case, and holds them to the limit on stored bytes.
class TensorReader {
 public:
  /// A tensor's data file must lie in `folder`.
  explicit TensorReader(fs::path folder) : folder_(std::move(folder)) {}

  Tensor read(const JsonView& json) { return read_elements(json, read_type(json)); }

  /// The two halves of `read`. The first takes no memory for elements.
  TensorType read_type(const JsonView& json);
  Tensor read_elements(const JsonView& json, const TensorType& type) const;

 private:
  fs::path folder_;
  int64_t stored_bytes_ = 0;
};

/// Writes the tensors of one case: small ones as lists, and the others compactly.
class TensorWriter {
 public:
  /// Without a `data_file`, everything goes into the text.
  explicit TensorWriter(std::string data_file = {}, Reader reader = Reader::Person)
      : data_file_(std::move(data_file)), reader_(reader) {}

  /// One JSON object. An empty name is left out.
  std::string write(std::string_view name, const Tensor& tensor);

  /// What belongs in the data file.
  const std::string& data() const { return data_; }

 private:
  std::string write_elements(const Tensor& tensor);

  std::string data_file_;
  Reader reader_;
  std::string data_;
  int64_t inline_bytes_ = 0;
};

}  // namespace tgauge
