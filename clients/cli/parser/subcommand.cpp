#include "clients/cli/parser/subcommand.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/files/scenes/fields.h"

namespace carom::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::vector<const FieldDescriptor*> FieldsAlong(const google::protobuf::Descriptor* type,
                                                std::string_view path) {
  std::vector<const FieldDescriptor*> fields;
  while (!path.empty()) {
    const std::string_view step = path.substr(0, path.find('.'));
    path.remove_prefix(std::min(step.size() + 1, path.size()));
    const FieldDescriptor* field = type == nullptr ? nullptr : files::FindField(*type, step);
    if (field == nullptr) throw std::logic_error("the protocol has no field " + std::string(step));
    fields.push_back(field);
    type = field->message_type();
  }
  return fields;
}

}  // namespace

void Require(bool given, const std::string& what) {
  if (!given) throw UsageError("give " + what);
}

std::string_view WithinOnlyEntry(std::string_view list, std::string_view error) {
  const std::string prefix = std::string(list) + "[0].";
  if (!error.starts_with(prefix)) return error;
  const std::size_t rest = error.find_first_not_of(".: ", error.find_first_of(".:", prefix.size()));
  return rest == std::string_view::npos ? error : error.substr(rest);
}

void Subcommand::Flag(std::string flag, bool& value, std::string help) {
  parameters.push_back({std::move(flag), "", std::move(help), 0, [&value](const auto&) { value = true; }});
}

void Subcommand::Text(std::string parameter, std::string& value, std::string help, std::string value_name) {
  parameters.push_back({std::move(parameter), std::move(value_name), std::move(help), 1,
                        [&value](const auto& texts) { value = texts[0]; }});
}

void Subcommand::Files(std::string parameter, std::vector<std::string>& files, std::string help) {
  parameters.push_back({.name = std::move(parameter),
                        .value_name = "FILE",
                        .help = std::move(help),
                        .value_count = Parameter::kAnyNumber,
                        .store = [&files](const std::vector<std::string>& texts) { files = texts; },
                        .keeps_commas = true});
}

void Subcommand::Field(std::string parameter, Message& root, const std::string& path, std::string help,
                       std::string value_name) {
  const std::vector<const FieldDescriptor*> fields = FieldsAlong(root.GetDescriptor(), path);
  const FieldDescriptor* last = fields.back();
  int count = last->is_repeated() ? Parameter::kAnyNumber : 1;
  if (last->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) count = 0;
  if (last->is_map()) count = 1;
  if (files::ShapeOf(*last) == files::ListShape::kVector) {
    count = 3;
    if (value_name.empty()) value_name = "X,Y,Z";
  }
  // The messages on the way are made only now, since their presence has a meaning.
  const auto store = [&root, fields, last](const std::vector<std::string>& texts) {
    Message* message = &root;
    for (const FieldDescriptor* field : fields) {
      files::CheckOneOf(*message, *field);
      if (field != last) message = message->GetReflection()->MutableMessage(message, field);
    }
    for (const std::string& text : texts) files::StoreText(*message, *last, text);
  };
  parameters.push_back({std::move(parameter), std::move(value_name), std::move(help), count, store, path});
  parameters.back().repeatable = last->is_map();
}

std::string Subcommand::NameParameterIn(std::string_view error) const {
  const std::size_t colon = error.find(':');
  std::string_view path = error.substr(0, colon);
  if (path.ends_with(']')) path = path.substr(0, path.rfind('['));
  if (colon == std::string_view::npos || path.empty()) return std::string(error);
  for (const Parameter& parameter : parameters) {
    if (path == parameter.field_path) return parameter.name + std::string(error.substr(colon));
    // Keeps the "[1].radius" that tells one use of the option from another.
    if (parameter.repeatable && error.starts_with(parameter.field_path + "["))
      return parameter.name + std::string(error.substr(parameter.field_path.size()));
  }
  return std::string(error);
}

void AddSessionName(Subcommand& subcommand, google::protobuf::Message& request) {
  subcommand.Field("NAME", request, "session", "The session");
}

}  // namespace carom::cli
