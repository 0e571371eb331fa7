#include "reports/campaign/graph_drawing.h"

#include <span>

#include "ir/graph/printer.h"
#include "reports/campaign/layered_layout.h"
#include "reports/html/figures.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;

constexpr size_t kMostNodesDrawn = 400;
/// A larger graph leaves attributes and values to its tooltips.
constexpr size_t kMostNodesInDetail = 12;
constexpr size_t kLongestName = 14;
constexpr size_t kLongestLine = 34;

/// Of the style sheet's monospaced font.
constexpr double kLetterWidth = 6.7;
constexpr double kLineHeight = 15;
constexpr double kPadding = 5;
constexpr double kMargin = 3;
/// A wider drawing shrinks so much that it gets a switch for its full size.
constexpr double kWidestWithoutZoom = 480;

struct Line {
  std::string_view kind;
  std::string text;
};

/// What one box says.
struct Label {
  std::string_view kind;
  std::vector<Line> lines;
  std::string tooltip;
  /// The wrong output doesn't depend on it.
  bool is_bystander = false;

  void add(std::string_view line_kind, const std::string& text, bool is_shown = true) {
    tooltip += (tooltip.empty() ? "" : "\n") + text;
    if (is_shown) lines.push_back({line_kind, html::shortened(printable(text), kLongestLine)});
  }
};

class Boxes {
 public:
  Boxes(const Graph& graph, std::optional<size_t> wrong_output)
      : graph_(graph),
        names_(value_names(graph)),
        box_of_(graph.values().size()),
        matters_(wrong_output ? needed_for(graph, {graph.outputs()[*wrong_output]})
                              : std::vector<bool>(graph.values().size(), true)),
        in_detail_(graph.nodes().size() <= kMostNodesInDetail) {
    for (const ValueId id : graph.leaves()) add_leaf(id);
    for (const Node& node : graph.nodes()) add_node(node);
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      const ValueId id = graph.outputs()[i];
      Label label{i == wrong_output ? "output wrong" : "output"};
      label.add("name", name_of(id) + (i == wrong_output ? " is wrong" : ""));
      label.is_bystander = wrong_output && i != wrong_output;
      add(std::move(label), {id});
    }
  }

  const std::vector<Label>& labels() const { return labels_; }
  const std::vector<layered::Box>& sizes() const { return sizes_; }

 private:
  std::string name_of(ValueId id) const {
    return html::shortened(names_[index_of(id)], kLongestName);
  }
  std::string typed(ValueId id) const { return name_of(id) + ": " + to_string(graph_.type(id)); }

  void add_leaf(ValueId id) {
    const Value& value = graph_.value(id);
    Label label{value.role == Role::Input ? "input" : "constant"};
    label.add("name", typed(id));
    if (value.data) label.add("detail", preview(*value.data), in_detail_);
    box_of_[index_of(id)] = labels_.size();
    label.is_bystander = !matters_[index_of(id)];
    add(std::move(label), {});
  }

  void add_node(const Node& node) {
    Label label{"node"};
    label.add("op", std::string(op_name(node)));
    for (const auto& [key, value] : node.op.attrs())
      label.add("detail", key + "=" + to_string(value), in_detail_);
    for (const ValueId id : node.results) {
      label.add("name", typed(id), in_detail_ || id == node.results.front());
      box_of_[index_of(id)] = labels_.size();
    }
    label.is_bystander =
        std::ranges::none_of(node.results, [&](ValueId id) { return matters_[index_of(id)]; });
    add(std::move(label), node.operands);
  }

  void add(Label label, const ValueIds& operands) {
    size_t letters = 0;
    for (const Line& line : label.lines)
      letters = std::max(letters, html::character_count(line.text));
    layered::Box box{static_cast<double>(letters) * kLetterWidth + 4 * kPadding,
                     static_cast<double>(label.lines.size()) * kLineHeight + 2 * kPadding};
    for (const ValueId id : operands) {
      if (id != kOmitted) box.sources.push_back(box_of_[index_of(id)]);
    }
    sizes_.push_back(std::move(box));
    labels_.push_back(std::move(label));
  }

  const Graph& graph_;
  std::vector<std::string> names_;
  /// Both for each value, by id.
  std::vector<size_t> box_of_;
  std::vector<bool> matters_;
  bool in_detail_;
  std::vector<Label> labels_;
  std::vector<layered::Box> sizes_;
};

Markup edges(std::span<const layered::Link> links) {
  constexpr double kArrow = 5;
  std::string lines;
  std::string heads;
  for (const auto& [from, to, bend_top, bend_bottom, ends_at_box] : links) {
    const double bend_end = bend_bottom - (ends_at_box ? kArrow : 0);
    lines += fmt::format(
        "M{0:.0f} {1:.0f}V{2:.0f}C{0:.0f} {3:.0f} {4:.0f} {3:.0f} {4:.0f} {5:.0f}V{6:.0f}", from.x,
        from.y, bend_top, (bend_top + bend_end) / 2, to.x, bend_end, to.y);
    if (ends_at_box) heads += fmt::format("M{:.0f} {:.0f}l-3 -{}h6z", to.x, to.y, kArrow);
  }
  return html::sequence(element("path.edges", {{"d", lines}}),
                        element("path.heads", {{"d", heads}}));
}

Markup box_drawing(const Label& label, const layered::Box& box, layered::Point top) {
  const double radius = label.kind.starts_with("output") ? box.height / 2 : 5;
  Markup parts = html::sequence(
      element("title", label.tooltip),
      element(
          "rect",
          {{"x", -box.width / 2}, {"width", box.width}, {"height", box.height}, {"rx", radius}}));
  double y = kPadding + kLineHeight / 2;
  for (const auto& [kind, text] : label.lines) {
    parts += element("text", {{"class", kind}, {"y", y}}, text);
    y += kLineHeight;
  }
  return element(
      label.is_bystander ? html::Tag("g.bystander") : html::Tag("g"),
      {{"class", label.kind}, {"transform", fmt::format("translate({:.0f} {:.0f})", top.x, top.y)}},
      parts);
}

}  // namespace

Markup graph_drawing(const Graph& graph, std::optional<size_t> wrong_output) {
  const std::string nodes = html::amount(std::ssize(graph.nodes()), "node");
  if (graph.nodes().size() > kMostNodesDrawn)
    return element("p.note", "With ", nodes, ", the graph is too large to draw.");
  const Boxes boxes(graph, wrong_output);
  const layered::Layout layout = layered::lay_out(boxes.sizes());
  Markup shapes = edges(layout.links);
  for (size_t i = 0; i < layout.tops.size(); ++i)
    shapes += box_drawing(boxes.labels()[i], boxes.sizes()[i], layout.tops[i]);

  const double width = layout.width + 2 * kMargin;
  const double height = layout.height + 2 * kMargin;
  const Markup drawing =
      element("svg",
              {{"role", "img"},
               {"aria-label", "A graph of " + nodes},
               {"width", width},
               {"height", height},
               {"viewBox", fmt::format("-{0} -{0} {1:.1f} {2:.1f}", kMargin, width, height)}},
              shapes);
  const Markup zoom = element("label.note", element("input", {{"type", "checkbox"}}), "Full size");
  return element("figure.graph", width > kWidestWithoutZoom ? zoom : Markup(),
                 element("div", drawing));
}

}  // namespace tgauge
