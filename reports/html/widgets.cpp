#include "reports/html/widgets.h"

namespace tgauge::html {

Markup tile(std::string_view label, std::string_view figure, std::string_view note) {
  return element("div.tile", element("span", label), element("b", figure), element("small", note));
}

Markup badge(Verdict verdict) {
  return element("span.badge", {{"class", to_string(verdict)}}, to_string(verdict));
}

Markup facts(const std::vector<std::pair<std::string_view, Markup>>& all) {
  Markup list;
  for (const auto& [label, value] : all) {
    if (!value.empty()) list += sequence(element("dt", label), element("dd", value));
  }
  return element("dl.facts", list);
}

Markup table(const std::vector<Column>& columns, const std::vector<Row>& rows) {
  Markup head;
  for (const auto& [title, is_number] : columns)
    head += is_number ? element("th.number", title) : element("th", title);
  Markup body;
  for (const Row& row : rows) {
    invariant(row.size() == columns.size(), "a table's row doesn't fit its columns");
    Markup cells;
    for (size_t i = 0; i < row.size(); ++i)
      cells += columns[i].is_number ? element("td.number", row[i]) : element("td", row[i]);
    body += element("tr", cells);
  }
  return element("div.scrolls", element("table.list", element("thead", element("tr", head)),
                                        element("tbody", body)));
}

Markup command(std::string_view text) {
  // Otherwise a line could break between a flag's dashes and its name.
  Markup words;
  for (size_t space = 0; (space = text.find(' ')) != std::string_view::npos;
       text.remove_prefix(space + 1))
    words += sequence(element("span", text.substr(0, space)), " ");
  return element("code.command", words, element("span", text));
}

Markup folded(const Markup& summary, const Markup& content, bool is_open) {
  return element("details.folded", is_open ? Attributes{{"open", ""}} : Attributes{},
                 element("summary", summary), content);
}

Markup legend_key(std::string_view kind, const Markup& label) {
  return element("span.key", element("i", {{"class", kind}}), label);
}

}  // namespace tgauge::html
