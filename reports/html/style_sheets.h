#pragma once

#include <string_view>

namespace tgauge::html {

/// The style.css files under reports/, which are built into the program. Every page has `Common`.
enum class StyleSheet : unsigned char { Common, Campaign, Contest, Model };

std::string_view text_of(StyleSheet sheet);

}  // namespace tgauge::html
