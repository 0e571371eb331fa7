#pragma once

#include <string>
#include <vector>

#include "reports/html/markup.h"
#include "reports/html/style_sheets.h"

namespace tgauge::html {

struct Section {
  std::string id;
  std::string title;
  /// A section without any is left out.
  Markup content;
};

struct Page {
  std::string title;
  /// Under the title, and above the sections.
  Markup introduction;
  std::vector<Section> sections;
  std::vector<StyleSheet> style_sheets;
};

/// A whole document. Its content security policy lets it load nothing and run nothing.
std::string document(const Page& page);

}  // namespace tgauge::html
