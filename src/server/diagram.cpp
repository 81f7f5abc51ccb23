#include "server/diagram.h"

#include <algorithm>

namespace dimsmith {
namespace {

constexpr int kBoxWidth = 164;
constexpr int kBoxHeight = 46;
constexpr int kColumnGap = 64;
constexpr int kRowGap = 12;
constexpr int kCaptionHeight = 30;

struct FlowBox {
  size_t column = 0;
  std::string name;  ///< Empty for the place where a line crosses a column.
  std::string detail;
  Health health = Health::Unknown;
  std::string anchor;
  double middle = 0;

  int left() const { return static_cast<int>(column) * (kBoxWidth + kColumnGap); }
  int height() const { return name.empty() ? 0 : kBoxHeight; }
};

/// Between neighbouring columns.
struct FlowLine {
  size_t from = 0;
  size_t to = 0;
  Health health = Health::Unknown;
};

/// SVG cannot cut a text that is too long for its box.
std::string fitted_label(const std::string& text, size_t most) {
  size_t characters = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool continues = (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
    if (!continues && ++characters == most && at + 1 < text.size()) return text.substr(0, at) + "…";
  }
  return text;
}

/// Boxes in columns, ordered and placed so that lines are short and cross little.
class FlowGraph {
 public:
  /// Gives its number. An `id` that is known gives that box's.
  size_t add(const std::string& id, FlowBox box) {
    const auto [entry, is_new] = numbers_.try_emplace(id, boxes_.size());
    if (!is_new) return entry->second;
    columns_.resize(std::max(columns_.size(), box.column + 1));
    columns_[box.column].push_back(boxes_.size());
    boxes_.push_back(std::move(box));
    return entry->second;
  }

  size_t add(const SourceOutline& source) {
    return add(source.is_transform ? "transform-" + source.name
                                   : fmt::format("source\n{}\n{}", source.place, source.name),
               {0, source.name, source.place});
  }

  size_t column_of(size_t box) const { return boxes_[box].column; }
  size_t column_count() const { return columns_.size(); }

  void connect(size_t from, size_t to, Health health = Health::Unknown) {
    size_t last = from;
    for (size_t column = column_of(from) + 1; column < column_of(to); ++column) {
      const size_t known = boxes_.size();
      const size_t crossing = add(fmt::format("crossing {} {}", from, column), {column});
      if (crossing == known) lines_.push_back({last, crossing});
      last = crossing;
    }
    lines_.push_back({last, to, health});
  }

  Html draw(const std::map<size_t, std::string>& captions) {
    for (const auto& column : columns_) height_ = std::max(height_, height_of(column));
    for (int sweep = 0; sweep < 2; ++sweep) {
      for (size_t column = 0; column < columns_.size(); ++column) arrange(column, true);
      for (size_t column = columns_.size() - 1; column-- > 0;) arrange(column, false);
    }
    for (size_t column = 1; column < columns_.size(); ++column) arrange(column, true);
    Html shapes;
    for (const auto& [column, caption] : captions) {
      shapes += html(R"(<text class="caption" x="{}" y="-{}">{}</text>)", FlowBox{column}.left(),
                     kCaptionHeight / 2, caption);
    }
    for (const FlowLine& line : lines_) shapes += draw_line(line);
    for (const FlowBox& box : boxes_) shapes += draw_box(box);
    const int width = FlowBox{columns_.size()}.left() - kColumnGap + 2;
    return html(
        R"(<svg class="flow" width="{0}" height="{1}" viewBox="-1 -{2} {0} {1}" role="group" )"
        R"(aria-label="How the data flows">{3}</svg>)",
        width, height_ + kCaptionHeight + 1, kCaptionHeight, shapes);
  }

 private:
  int height_of(const std::vector<size_t>& column) const {
    int height = -kRowGap;
    for (const size_t box : column) height += boxes_[box].height() + kRowGap;
    return height;
  }

  /// Puts each box as near as there is room to the middle of its neighbours on one side.
  void arrange(size_t number, bool by_inputs) {
    std::map<size_t, std::pair<double, int>> pulls;
    for (const FlowLine& line : lines_) {
      const size_t own = by_inputs ? line.to : line.from;
      if (column_of(own) != number) continue;
      pulls[own].first += boxes_[by_inputs ? line.from : line.to].middle;
      ++pulls[own].second;
    }
    for (const auto& [box, pull] : pulls) boxes_[box].middle = pull.first / pull.second;
    std::vector<size_t>& column = columns_[number];
    std::stable_sort(column.begin(), column.end(),
                     [&](size_t a, size_t b) { return boxes_[a].middle < boxes_[b].middle; });
    double free_from = 0;
    int needed = height_of(column);
    for (const size_t each : column) {
      FlowBox& box = boxes_[each];
      const double half = box.height() / 2.0;
      box.middle =
          std::max(free_from, std::min<double>(box.middle - half, height_ - needed)) + half;
      free_from = box.middle + half + kRowGap;
      needed -= box.height() + kRowGap;
    }
  }

  Html draw_line(const FlowLine& line) const {
    const FlowBox& from = boxes_[line.from];
    const FlowBox& to = boxes_[line.to];
    return html(
        R"(<path class="line {0}" d="M{1} {2:.0f}C{3} {2:.0f} {3} {4:.0f} {5} {4:.0f}h{6}"/>)",
        health_word(line.health), from.left() + kBoxWidth, from.middle, to.left() - kColumnGap / 2,
        to.middle, to.left(), to.name.empty() ? kBoxWidth : 0);
  }

  static Html draw_box(const FlowBox& box) {
    if (box.name.empty()) return {};
    const bool is_judged = box.health != Health::Unknown;
    const std::string detail = box.health == Health::Fresh || !is_judged
                                   ? box.detail
                                   : fmt::format("{} · {}", health_word(box.health), box.detail);
    const Html shape = html(
        R"svg(<g class="box {0}" transform="translate({1} {2:.0f})"><title>{3}: {4}</title>)svg"
        R"(<rect width="{5}" height="{6}" rx="8"/>{7}<text class="name" x="12" y="20">{8}</text>)"
        R"(<text class="detail" x="12" y="36">{9}</text></g>)",
        health_word(box.health), box.left(), box.middle - kBoxHeight / 2.0, box.name, detail,
        kBoxWidth, kBoxHeight,
        is_judged ? html(R"(<circle cx="{}" cy="15" r="4"/>)", kBoxWidth - 13) : Html(),
        fitted_label(box.name, 18), fitted_label(detail, 25));
    return box.anchor.empty() ? shape : html(R"(<a href="#{}">{}</a>)", box.anchor, shape);
  }

  std::vector<FlowBox> boxes_;
  std::vector<FlowLine> lines_;
  std::vector<std::vector<size_t>> columns_{1};
  std::map<std::string, size_t> numbers_;
  int height_ = 0;
};

void add_transform(FlowGraph& graph, const TransformOutline& transform, Health health) {
  std::vector<size_t> inputs;
  size_t column = 1;
  for (const SourceOutline& source : transform.sources)
    column = std::max(column, graph.column_of(inputs.emplace_back(graph.add(source))) + 1);
  const std::string id = "transform-" + transform.name;
  const size_t box = graph.add(id, {column, transform.name, transform.target, health, id});
  for (const size_t input : inputs) graph.connect(input, box);
}

std::map<std::string, Health> worst_by_server(const Standings& standings) {
  std::map<std::string, Health> worst;
  for (const auto& [name, standing] : standings.dictionaries) {
    for (const ServerState& state : standing.servers) {
      Health& health = worst.try_emplace(state.server, Health::Fresh).first->second;
      if (state.health != Health::Unknown) health = std::max(health, state.health);
    }
  }
  return worst;
}

}  // namespace

Html flow_diagram(const Outline& outline, const Standings& standings) {
  FlowGraph graph;
  std::map<size_t, std::string> captions = {{0, "Sources"}};
  for (const TransformOutline& transform : outline.transforms) {
    captions[1] = "Transforms";
    add_transform(graph, transform, standings.transforms.at(transform.name).health);
  }
  const size_t column = graph.column_count();
  const std::map<std::string, Health> servers = worst_by_server(standings);
  for (const DictionaryOutline& dictionary : outline.dictionaries) {
    captions[column] = "Dictionaries";
    captions[column + 1] = "Servers";
    const DictionaryStanding& standing = standings.dictionaries.at(dictionary.name);
    const std::string id = "dictionary-" + dictionary.name;
    const std::string size =
        standing.snapshot ? grouped_count(standing.snapshot->rows, "row") : "not published";
    const size_t box = graph.add(id, {column, dictionary.name, size, standing.health, id});
    if (dictionary.source) graph.connect(graph.add(*dictionary.source), box);
    if (outline.servers.empty())
      graph.connect(box, graph.add("generated", {column + 1, "generated/", "configs to copy"}));
    for (const auto& [server, health, state, error] : standing.servers) {
      const FlowBox its_box{column + 1, server, "ClickHouse", servers.at(server)};
      graph.connect(box, graph.add("server " + server, its_box), health);
    }
  }
  return graph.draw(captions);
}

}  // namespace dimsmith
