// Who may call a method or fetch a page. server/service/methods.cpp has the rule of each method.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/access/limits.h"
#include "server/runtime/identity.h"

namespace google::protobuf {
class Message;
}

namespace carom::access {

// What the caller's token must be for.
enum class Scope {
  kAny,
  kSessions,    // Each session that the first message names, or its game.
  kGame,        // The very game that the first message names: a token for one match opens no others.
  kEverything,  // "*".
};

// A message that has one field, or that lacks another, needs a higher role.
struct Privilege {
  server::Role role = server::Role::kViewer;
  std::string_view with;
  std::string_view without;
};

struct AccessRule {
  // Without a role, no token is needed, and `anonymous_calls` bounds the calls.
  std::optional<server::Role> least_role = server::Role::kAdmin;
  Scope scope = Scope::kAny;
  std::vector<std::string_view> name_fields;  // The fields of the first request that name sessions.
  Privilege privilege;
  std::string_view token_field;  // Of any request: a fresh token for the call. Empty if there is none.
  AnonymousCallLimits anonymous_calls;
  bool admits_scrapers = false;  // The role "metrics" will do as well, which is good for nothing else.
  std::string path;              // Of the gRPC method or the HTTP page.
};

[[nodiscard]] std::string_view NameOf(server::Role role);

// Empty if the message has none.
[[nodiscard]] std::string FreshTokenIn(const AccessRule& rule, const google::protobuf::Message& message);

// Each check throws a StatusError with PERMISSION_DENIED.
void CheckScraper(const AccessRule& rule);
void CheckCaller(const AccessRule& rule, const server::Identity& caller);
void CheckNames(const AccessRule& rule, const server::Identity& caller,
                const google::protobuf::Message& first);
void CheckPrivilege(const AccessRule& rule, const server::Identity& caller,
                    const google::protobuf::Message& message);

}  // namespace carom::access
