#pragma once

#include <memory>

#include "corpus/stream.h"

namespace SQLite {  // NOLINT(readability-identifier-naming): the library's own name
class Database;
}

namespace tgauge {

/// For the id of a finding that was merged into another, that one's id.
using Aliases = std::map<std::string, std::string>;

/// A campaign's SQLite file. Each write is one transaction. A file that is damaged, full, or from a
/// later version is an `InputError`.
class Database {
 public:
  enum class Access : uint8_t { Read, Write };

  Database(fs::path file, Access access);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// The one that was saved last comes last.
  std::vector<Stream> streams() const;
  Aliases aliases() const;
  Retests retests() const;

  /// Each stream replaces the one with its cases, and any `aliases` replace all.
  void save(std::span<const Stream> streams, const Aliases* aliases = nullptr);
  /// Each replaces an earlier one of its case.
  void save(const Retests& retests);

 private:
  template <class Work>
  auto guarded(const Work& work) const;

  fs::path file_;
  std::unique_ptr<SQLite::Database> sql_;
  bool has_tables_ = false;
};

}  // namespace tgauge
