// The tree is built from libyaml's events, so each limit is checked before the memory is spent.
#include "clients/cpp/files/scenes/document.h"

#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <new>
#include <optional>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/text.h"
#include "clients/cpp/files/text_scanner.h"

namespace carom::files {
namespace {

std::string_view View(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// Editors leave tabs on empty lines and before comments. YAML allows them there, but libyaml does not.
void UntabEmptyLines(std::string& bytes) {
  for (std::size_t start = bytes.starts_with("\uFEFF") ? 3 : 0; start < bytes.size();) {
    const std::size_t content = std::min(bytes.find_first_not_of(" \t", start), bytes.size());
    if (content == bytes.size() || bytes[content] == '\r' || bytes[content] == '\n' ||
        bytes[content] == '#') {
      std::fill(bytes.data() + start, bytes.data() + content, ' ');
    }
    start = std::min(bytes.find_first_of("\r\n", content), bytes.size()) + 1;
  }
}

// JSON escapes a character beyond U+FFFF as two halves, which libyaml refuses. It takes one \U escape.
std::string JoinSurrogateEscapes(std::string_view bytes) {
  constexpr std::size_t kEscapeBytes = 6;
  const auto half_at = [&](std::size_t at, unsigned first) -> std::optional<unsigned> {
    unsigned code = 0;
    if (at + kEscapeBytes > bytes.size() || bytes.substr(at, 2) != "\\u") return std::nullopt;
    std::from_chars(&bytes[at + 2], &bytes[at] + kEscapeBytes, code, 16);
    return code - first < 0x400 ? std::optional(code - first) : std::nullopt;
  };
  std::string joined;
  for (std::size_t at = 0; at < bytes.size();) {
    const auto high = bytes[at] == '\\' ? half_at(at, 0xD800) : std::nullopt;
    if (const auto low = high ? half_at(at + kEscapeBytes, 0xDC00) : std::nullopt) {
      joined += fmt::format("\\U{:08X}", 0x10000 + (*high << 10) + *low);
      at += 2 * kEscapeBytes;
    } else {
      joined += bytes[at++];
    }
  }
  return joined;
}

// Word processors and web pages put these in place of YAML's own signs. YAML takes them for part of a name,
// which then silently matches no other.
const char* TypographyIn(std::string_view unquoted) {
  for (const std::string_view quote : {"“", "”", "„", "‘", "’"}) {
    if (unquoted.starts_with(quote)) return "has a curly quote: use straight ones";
  }
  if (unquoted.find("\u00A0") != std::string_view::npos) return "has a no-break space: use a plain one";
  if (unquoted.find("\u200B") != std::string_view::npos) return "has a zero-width space: type it again";
  return nullptr;
}

class Parser {
 public:
  Parser(const std::filesystem::path& path, std::string_view bytes) : path_(path), bytes_(bytes) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(bytes.data()),
                                 bytes.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // The event lasts until the next call.
  const yaml_event_t& Next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) Fail();
    return event_;
  }

 private:
  [[noreturn]] void Fail() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      TextScanner text(bytes_.substr(0, parser_.problem_offset + 1));
      while (text.NextLine()) continue;
      throw FileError(path_, text.line(), fmt::format("{}: save the file as UTF-8 text", parser_.problem));
    }
    const std::size_t line = parser_.problem_mark.line + 1;
    if (parser_.context == nullptr) throw FileError(path_, line, parser_.problem + Hint(line));
    const std::size_t start = parser_.context_mark.line + 1;
    throw FileError(
        path_, line,
        fmt::format("{} {} that starts on line {}{}", parser_.problem, parser_.context, start, Hint(line)));
  }

  // Names the usual causes of a syntax error, if the lines up to it show one.
  [[nodiscard]] std::string Hint(std::size_t last_line) const {
    const std::string_view problem = parser_.problem;
    if (problem == "found unexpected ':'") return " (put a space or a value after it)";
    if (problem == "found unknown escape character" || problem == "did not find expected hexdecimal number")
      return " (in a path, write / in place of \\)";
    if (*parser_.buffer.pointer == '\t') return " (indent with spaces, not tabs)";
    for (TextScanner text(bytes_); text.NextLine() && text.line() <= last_line;) {
      for (auto word = text.Word(); !word.empty() && word[0] != '#'; word = text.Word()) {
        if (word.starts_with("//")) return fmt::format(" (start the comment on line {} with #)", text.line());
        if (word.starts_with("```")) return fmt::format(" (remove the backticks on line {})", text.line());
        if (word == "–") return fmt::format(" (line {} has a dash: start an entry with -)", text.line());
        if (word.find("\xC2\xA0") != std::string_view::npos)
          return fmt::format(" (line {} has a no-break space)", text.line());
        if (word.ends_with("color:") && text.Word().starts_with('#')) {
          return fmt::format(" (put the color on line {} in quotes: a bare # starts a comment)", text.line());
        }
      }
    }
    const bool is_at_end =
        *parser_.buffer.pointer == '\0' && parser_.problem_mark.index == parser_.mark.index;
    if (is_at_end && !bytes_.ends_with('\n') && !bytes_.ends_with('\r'))
      return "; the file ends in mid-line, so it seems to be cut off";
    return problem == "could not find expected ':'" ? " (write key: value, with a space after the colon)"
                                                    : "";
  }

  const std::filesystem::path& path_;
  std::string_view bytes_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

// What a part of the document amounts to once its aliases are written out.
struct ExpandedSize {
  std::size_t values = 0;
  std::size_t mappings = 0;
  std::size_t bytes = 0;

  ExpandedSize operator-(const ExpandedSize& other) const {
    return {values - other.values, mappings - other.mappings, bytes - other.bytes};
  }
};

class Document::Builder {
 public:
  explicit Builder(Document& document) : document_(document) {}

  void Build(std::string_view bytes) {
    Parser parser(document_.path_, bytes);
    for (const yaml_event_t* event = &parser.Next(); event->type != YAML_STREAM_END_EVENT;
         event = &parser.Next()) {
      line_ = event->start_mark.line + 1;
      OnEvent(*event);
    }
    if (!has_root_) throw FileError(document_.path_, 0, "is empty");
  }

 private:
  struct Anchored {
    Node node;
    ExpandedSize expanded;
    std::size_t height = 0;  // Levels of lists and mappings.
  };

  struct Open {
    Node node;
    std::string anchor;
    ExpandedSize total_before;
    std::size_t first_child;
    std::size_t height = 1;
  };

  [[noreturn]] void Fail(const std::string& problem) const {
    throw FileError(document_.path_, line_, problem);
  }

  void OnEvent(const yaml_event_t& event) {
    const auto& data = event.data;
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return OnScalar(event);
      case YAML_ALIAS_EVENT:
        return OnAlias(View(data.alias.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return Enter(Kind::kList, data.sequence_start.anchor, data.sequence_start.tag);
      case YAML_MAPPING_START_EVENT:
        return Enter(Kind::kMapping, data.mapping_start.anchor, data.mapping_start.tag);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return Leave();
      default:
        return;
    }
  }

  void OnScalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    CheckTag(View(scalar.tag));
    const ExpandedSize expanded{.values = 1, .bytes = scalar.length};
    CheckLimits(expanded, 0);
    const Node node{.quoted = scalar.style != YAML_PLAIN_SCALAR_STYLE,
                    .line = line_,
                    .first = static_cast<std::uint32_t>(document_.text_.size()),
                    .size = static_cast<std::uint32_t>(scalar.length)};
    document_.text_.append(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (const char* fault = node.quoted ? nullptr : TypographyIn(document_.Text(node)))
      Fail(fmt::format("text outside quotes {}", fault));
    Add({node, expanded}, View(scalar.anchor));
  }

  void OnAlias(std::string_view name) {
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end())
      Fail(fmt::format("the alias {} has no complete anchor before it", Quote(name)));
    CheckLimits(anchor->second.expanded, anchor->second.height);
    Add(anchor->second, "");
  }

  void Enter(Kind kind, const yaml_char_t* anchor, const yaml_char_t* tag) {
    CheckTag(View(tag));
    const ExpandedSize before = total_;
    CheckLimits({.values = 1, .mappings = kind == Kind::kMapping ? 1U : 0U}, 1);
    open_.push_back({{.kind = kind, .line = line_}, std::string(View(anchor)), before, pending_.size()});
  }

  void Leave() {
    Open done = std::move(open_.back());
    open_.pop_back();
    done.node.first = document_.children_.size();
    done.node.size = pending_.size() - done.first_child;
    document_.children_.insert(document_.children_.end(), pending_.end() - done.node.size, pending_.end());
    pending_.resize(done.first_child);
    Add({done.node, total_ - done.total_before, done.height}, done.anchor);
  }

  void Add(const Anchored& value, std::string_view anchor) {
    if (!anchor.empty()) anchors_.insert_or_assign(std::string(anchor), value);
    if (!open_.empty()) {
      open_.back().height = std::max(open_.back().height, value.height + 1);
      pending_.push_back(value.node);
    } else if (!IsBlank(value.node)) {
      if (has_root_)
        throw FileError(document_.path_, value.node.line,
                        "a second document starts here, and a file holds one");
      document_.root_ = value.node;
      has_root_ = true;
    }
  }

  void CheckTag(std::string_view tag) const {
    if (!tag.empty() && !tag.starts_with("tag:yaml.org,2002:"))
      Fail(fmt::format("the tag {} is not supported", Quote(tag)));
  }

  void CheckLimits(const ExpandedSize& expanded, std::size_t height) {
    const auto check = [&](std::size_t amount, std::size_t limit, const char* what) {
      if (amount > limit)
        Fail(fmt::format("passes the limit of {} {}, with any aliases written out", limit, what));
    };
    check(open_.size() + height, kMaxDocumentDepth, "levels of nesting");
    check(total_.values += expanded.values, kMaxDocumentValues, "values");
    check(total_.mappings += expanded.mappings, kMaxDocumentMappings, "mappings");
    check(total_.bytes += expanded.bytes, kMaxDocumentBytes, "bytes");
  }

  Document& document_;
  std::uint32_t line_ = 0;
  bool has_root_ = false;
  ExpandedSize total_;
  std::vector<Open> open_;
  std::vector<Node> pending_;  // The children so far of everything in `open_`.
  std::map<std::string, Anchored, std::less<>> anchors_;
};

Document::Document(std::filesystem::path path, std::string bytes) : path_(std::move(path)) {
  UntabEmptyLines(bytes);
  Builder(*this).Build(JoinSurrogateEscapes(bytes));
}

std::string_view Document::Text(const Node& node) const {
  return node.kind == Kind::kScalar ? std::string_view(text_).substr(node.first, node.size) : "";
}

std::span<const Document::Node> Document::Items(const Node& node) const {
  if (node.kind != Kind::kList) return {};
  return std::span(children_).subspan(node.first, node.size);
}

std::vector<Document::Entry> Document::Entries(const Node& node) const {
  if (node.kind != Kind::kMapping) return {};
  std::vector<Entry> entries;
  std::vector<Node> bases;
  for (std::size_t i = node.first; i < node.first + node.size; i += 2) {
    const Node& key = children_[i];
    const Node& value = children_[i + 1];
    if (key.quoted || Text(key) != "<<") {
      entries.push_back({key, value});
      continue;
    }
    for (const Node& base : value.kind == Kind::kList ? Items(value) : std::span(&value, 1)) {
      if (base.kind != Kind::kMapping)
        throw FileError(path_, key.line, "\"<<\" merges a mapping or a list of them");
      bases.push_back(base);
    }
  }
  for (const Node& base : bases) {
    for (const Entry& entry : Entries(base)) entries.push_back({entry.key, entry.value, true});
  }
  return entries;
}

bool Document::IsNull(const Node& node) const {
  if (node.kind != Kind::kScalar || node.quoted) return false;
  const std::string_view text = Text(node);
  return text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL";
}

}  // namespace carom::files
