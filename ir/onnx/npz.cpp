#include "ir/onnx/npz.h"

#include <zip.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view kSuffix = ".npy";
constexpr int64_t kLongestHeader = 10'000;

/// One member of the archive, read from the front.
class Member {
 public:
  Member(zip_t* archive, int64_t index) : file_(zip_fopen_index(archive, index, 0), zip_fclose) {
    if (!file_) reject("it can't be opened: {}", zip_strerror(archive));
  }

  /// The buffer grows only as data arrives, since a damaged file may claim any length.
  std::string read(int64_t length) {
    constexpr int64_t kStep = int64_t{1} << 20;
    std::string bytes;
    while (std::ssize(bytes) < length) {
      const int64_t have = std::ssize(bytes);
      const int64_t wanted = std::min(length - have, kStep);
      bytes.resize(have + wanted);
      require(zip_fread(file_.get(), &bytes[have], wanted) == wanted,
              "it is truncated or damaged; save it again");
    }
    return bytes;
  }

  /// The checksum is only tested once a read reaches the end.
  void expect_end() {
    char extra = 0;
    require(zip_fread(file_.get(), &extra, 1) == 0,
            "it is damaged, or longer than its header says; save it again");
  }

 private:
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
};

struct Layout {
  TensorType type;
  bool big_endian = false;
  bool column_major = false;
};

/// What follows `key` in the header, which is the text of a Python dict.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(fmt::format("'{}'", key)));
  const size_t start = header.find_first_not_of(": ", colon);
  require(start != std::string_view::npos, "its header has no \"{}\"; save it again", key);
  return header.substr(start);
}

/// `code` is a kind and a width in bytes, as "f4".
DType dtype_of(std::string_view code) {
  require(!code.starts_with('O'), "it holds pickled objects; save an array of numbers");
  // Of the narrow dtypes, numpy can spell only one. A model tells which the others are.
  if (code == "f1") return DType::F8E5M2;
  if (code == "V1") return DType::F8E8M0;
  for (const DTypeDef& def : kDTypeDefs) {
    if (code == def.npy_code) return def.dtype;
  }
  unsupported("the numpy dtype {} is not supported", in_quotes(code));
}

Shape shape_of(std::string_view text) {
  const size_t end = text.find(')');
  require(text.starts_with('(') && end != std::string_view::npos, "its shape is not a tuple");
  Shape shape;
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < end;) {
    const auto [next, error] = std::from_chars(&text[at], &text[end], shape.emplace_back());
    require(error == std::errc(), "its shape is not a tuple of 64-bit numbers");
    at = next - text.data();
  }
  check_shape(shape);
  return shape;
}

Layout read_header(Member& member) {
  const std::string magic = member.read(8);
  require(magic.starts_with("\x93NUMPY"), "it is not a numpy array; write it with numpy.savez");
  const DType length_type = magic[6] == 1 ? DType::U16 : DType::U32;
  const Wide length = Tensor({length_type, {}}, member.read(byte_size(length_type))).integer(0);
  require(length <= kLongestHeader, "its header is longer than {} bytes", kLongestHeader);
  const std::string header = member.read(static_cast<int64_t>(length));

  std::string_view descr = after_key(header, "descr");
  if (descr.starts_with('[')) unsupported("a structured numpy dtype is not supported");
  descr = descr.substr(1, descr.find('\'', 1) - 1);
  require(!descr.empty(), "its header names no dtype; save it again");
  return {.type = {dtype_of(descr.substr(1)), shape_of(after_key(header, "shape"))},
          .big_endian = descr.front() == '>',
          .column_major = after_key(header, "fortran_order").starts_with("True")};
}

std::string in_row_major_order(const std::string& bytes, const TensorType& type) {
  const int width = byte_size(type.dtype);
  const int64_t size = type.size();
  std::string ordered;
  ordered.reserve(bytes.size());
  for (int64_t position = 0; position < size; ++position) {
    int64_t source = 0;
    for (int64_t axis = type.rank(), rest = position; axis-- > 0; rest /= type.shape[axis]) {
      source = (source * type.shape[axis]) + (rest % type.shape[axis]);
    }
    ordered.append(bytes, source * width, width);
  }
  return ordered;
}

Tensor read_array(Member member) {
  const Layout layout = read_header(member);
  std::string bytes = member.read(layout.type.bytes());
  member.expect_end();
  const int width = byte_size(layout.type.dtype);
  for (auto at = bytes.begin(); layout.big_endian && at != bytes.end(); at += width) {
    std::reverse(at, at + width);
  }
  if (layout.column_major) bytes = in_row_major_order(bytes, layout.type);
  return {layout.type, std::move(bytes)};
}

std::string array_name(zip_t* archive, int64_t index) {
  const char* stored = zip_get_name(archive, index, ZIP_FL_ENC_RAW);
  std::string name = stored != nullptr ? stored : "";
  if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
  return name;
}

}  // namespace

std::vector<NamedTensor> read_npz(const fs::path& path) {
  std::error_code error;
  require(fs::is_regular_file(path, error), "there is no such file; check the path");
  const Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  require(archive != nullptr,
          "this is not an .npz file, or it is truncated; write one with numpy.savez");
  const int64_t count = zip_get_num_entries(archive.get(), 0);

  // All the headers come first, so that an oversized file is refused before any is unpacked.
  int64_t stored_bytes = 0;
  for (int64_t index = 0; index < count; ++index) {
    at_place("array " + in_quotes(array_name(archive.get(), index)), [&] {
      Member member(archive.get(), index);
      stored_bytes += read_header(member).type.bytes();
      require(stored_bytes <= limits::kStoredBytes,
              "the arrays pass the limit of {} bytes; use smaller dims", limits::kStoredBytes);
    });
  }

  std::vector<NamedTensor> arrays;
  for (int64_t index = 0; index < count; ++index) {
    const std::string name = array_name(archive.get(), index);
    at_place("array " + in_quotes(name),
             [&] { arrays.push_back({name, read_array(Member(archive.get(), index))}); });
  }
  return arrays;
}

}  // namespace tgauge
