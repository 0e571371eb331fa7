#include "reports/html/file.h"

#include <fstream>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge::html {

void write_document(const fs::path& path, std::string_view document) {
  require(!fs::is_directory(path), "{} is a folder; give a file's path", in_quotes(path.string()));
  char first = '<';
  if (fs::is_regular_file(path)) std::ifstream(path) >> first;
  require(first == '<', "{} holds something other than a report; choose another path",
          in_quotes(path.string()));
  write_file(path, document);
}

}  // namespace tgauge::html
