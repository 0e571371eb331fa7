#include "reports/html/page.h"

#include "ir/case/case.h"

namespace tgauge::html {
namespace {

constexpr std::string_view kPolicy =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

Markup head_of(const Page& page) {
  return sequence(
      element("meta", {{"charset", "utf-8"}}),
      element("meta", {{"http-equiv", "Content-Security-Policy"}, {"content", kPolicy}}),
      element("meta", {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}}),
      element("title", page.title, " · Tensorgauge"));
}

Markup body_of(const Page& page) {
  Markup links;
  Markup sections;
  for (const auto& [id, title, content] : page.sections) {
    if (content.empty()) continue;
    links += link_to(id, title);
    sections += element("section", {{"id", id}}, element("h2", title), content, "\n");
  }
  return element("body", element("header", element("b", "Tensorgauge"), element("nav", links)),
                 element("main", element("h1", page.title), page.introduction, "\n", sections),
                 element("footer", "Written by tgauge ", product_version()));
}

}  // namespace

std::string document(const Page& page) {
  std::string style(text_of(StyleSheet::Common));
  for (const StyleSheet sheet : page.style_sheets) style += text_of(sheet);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>{}\n<style>\n{}</style></head>\n{}\n</html>\n",
      head_of(page).source(), style, body_of(page).source());
}

}  // namespace tgauge::html
