#pragma once

#include <utility>
#include <vector>

#include "ir/case/verdict.h"
#include "reports/html/markup.h"

/// The pieces that the common style sheet knows.
namespace tgauge::html {

/// A headline figure. Put them in an element of the class "tiles".
Markup tile(std::string_view label, std::string_view figure, std::string_view note);

Markup badge(Verdict verdict);

/// Labels and their values. One with an empty value is left out.
Markup facts(const std::vector<std::pair<std::string_view, Markup>>& all);

struct Column {
  std::string_view title;
  bool is_number = false;
};
using Row = std::vector<Markup>;

/// It scrolls sideways where it doesn't fit.
Markup table(const std::vector<Column>& columns, const std::vector<Row>& rows);

/// One click selects all of it.
Markup command(std::string_view text);

/// Content that shows once its summary is clicked.
Markup folded(const Markup& summary, const Markup& content, bool is_open = false);

/// An entry of a legend, in the colour that the style sheet gives the class `kind`.
Markup legend_key(std::string_view kind, const Markup& label);

}  // namespace tgauge::html
