#include "server/access/access_rule.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <stdexcept>

#include "server/core/base/status.h"

namespace carom::access {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using server::Identity;
using enum server::Role;
using enum Scope;

[[noreturn]] void Deny(const std::string& reason) { throw StatusError(Code::kPermissionDenied, reason); }

void RequireRole(server::Role least, const Identity& caller, std::string_view what) {
  if (caller.role >= least) return;
  Deny(fmt::format("{} needs the role {}, but the token has {}", what, NameOf(least), NameOf(caller.role)));
}

std::string_view ShortName(const AccessRule& rule) {
  return std::string_view(rule.path).substr(rule.path.rfind('/') + 1);
}

const FieldDescriptor* FieldOf(const Message& message, std::string_view name) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(std::string(name));
  if (field == nullptr) throw std::logic_error(fmt::format("{} has no {}", message.GetTypeName(), name));
  return field;
}

bool Has(const Message& message, std::string_view name) {
  const FieldDescriptor* field = FieldOf(message, name);
  return field->is_repeated() ? message.GetReflection()->FieldSize(message, field) > 0
                              : message.GetReflection()->HasField(message, field);
}

}  // namespace

std::string_view NameOf(server::Role role) {
  return role == kAdmin ? "admin" : role == kPlayer ? "player" : "viewer";
}

std::string FreshTokenIn(const AccessRule& rule, const Message& message) {
  return rule.token_field.empty()
             ? ""
             : message.GetReflection()->GetString(message, FieldOf(message, rule.token_field));
}

void CheckScraper(const AccessRule& rule) {
  if (rule.admits_scrapers) return;
  Deny(fmt::format("{} needs the role {}, but the token has metrics", ShortName(rule),
                   NameOf(rule.least_role.value_or(kViewer))));
}

void CheckCaller(const AccessRule& rule, const Identity& caller) {
  if (rule.admits_scrapers && caller.role < rule.least_role) {
    Deny(fmt::format("{} needs the role metrics or {}, but the token has {}", rule.path,
                     NameOf(*rule.least_role), NameOf(caller.role)));
  }
  RequireRole(rule.least_role.value_or(kViewer), caller, ShortName(rule));
  if (rule.scope == kEverything && caller.scope != server::kEverySession) {
    Deny(fmt::format("{} needs a token for \"*\", but this one is for {}", ShortName(rule),
                     Quote(caller.scope)));
  }
}

void CheckNames(const AccessRule& rule, const Identity& caller, const Message& first) {
  if (caller.scope == server::kEverySession) return;
  for (const std::string_view field : rule.name_fields) {
    const std::string name = first.GetReflection()->GetString(first, FieldOf(first, field));
    const bool is_match = name.find(server::kMatchMark) != std::string::npos;
    if (!caller.Covers(name) || (rule.scope == kGame && is_match)) {
      Deny(fmt::format("{}: the token is for {}, not for {}{}", field, Quote(caller.scope),
                       rule.scope == kGame ? "the game " : "", Quote(name)));
    }
  }
}

void CheckPrivilege(const AccessRule& rule, const Identity& caller, const Message& message) {
  const auto& [role, with, without] = rule.privilege;
  if (caller.role >= role) return;
  if (!with.empty() && Has(message, with)) {
    RequireRole(role, caller, fmt::format("{} with \"{}\"", ShortName(rule), with));
  }
  if (!without.empty() && !Has(message, without)) {
    RequireRole(role, caller, fmt::format("{} without \"{}\"", ShortName(rule), without));
  }
}

}  // namespace carom::access
