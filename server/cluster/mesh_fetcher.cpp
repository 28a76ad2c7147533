#include "server/cluster/mesh_fetcher.h"

#include <set>

#include "carom/v1/assets.pb.h"
#include "carom/v1/meshes.pb.h"
#include "server/core/validation/convert.h"

namespace carom::cluster {
namespace {

using google::protobuf::FieldDescriptor;

constexpr std::chrono::milliseconds kReplyPollInterval{1};
constexpr std::size_t kLongestHash = 64;

template <typename Named>
void AddIfNamed(const google::protobuf::Message& message, bool is_asset, std::set<ResourceName>& names) {
  const auto* named = dynamic_cast<const Named*>(&message);
  if (named != nullptr && !named->hash().empty() && named->hash().size() <= kLongestHash)
    names.insert({named->hash(), is_asset});
}

void AddHashes(const google::protobuf::Message& message, std::set<ResourceName>& hashes) {
  AddIfNamed<v1::Mesh>(message, false, hashes);
  AddIfNamed<v1::MeshRequest>(message, false, hashes);
  AddIfNamed<v1::Asset>(message, true, hashes);
  AddIfNamed<v1::AssetRequest>(message, true, hashes);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->type() != FieldDescriptor::TYPE_MESSAGE || field->is_map()) continue;
    if (!field->is_repeated()) AddHashes(reflection.GetMessage(message, field), hashes);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      AddHashes(reflection.GetRepeatedMessage(message, field, i), hashes);
  }
}

}  // namespace

std::vector<ResourceName> ResourcesIn(const google::protobuf::Message& request) {
  std::set<ResourceName> names;
  AddHashes(request, names);
  return {names.begin(), names.end()};
}

template <typename Chunk>
void MeshFetcher::Download(MemberId holder, const std::string& method, const server::Message& request,
                           const auto& append) {
  const auto on_chunk = [&](const std::string& bytes) { append(PeerResult{.reply = bytes}.As<Chunk>()); };
  const PeerResult answer = peers_.Ask(holder, method, {}, request, on_chunk).get();
  std::ignore = answer.As<Chunk>();
}

ResourcePtr MeshFetcher::Fetch(const ResourceName& name) {
  if (ResourcePtr held = memory_.meshes.Find(name.hash)) return held;
  v1::MeshRequest fields;  // The same on the wire as an AssetRequest.
  fields.set_hash(name.hash);
  const server::Message request(fields);
  const std::optional<MemberId> holder =
      FindHolder(name.is_asset ? "/carom.v1.Assets/FindAsset" : "/carom.v1.Meshes/FindMesh", request);
  if (!holder) return nullptr;

  if (name.is_asset) {
    AssetUpload upload(memory_.held, memory_.meshes);
    Download<v1::AssetChunk>(*holder, "/carom.v1.Assets/GetAsset", request,
                             [&](const v1::AssetChunk& chunk) { upload.Append(chunk.data()); });
    return upload.Finish();
  }
  MeshUpload upload(memory_.held, memory_.meshes);
  Download<v1::MeshChunk>(*holder, "/carom.v1.Meshes/GetMesh", request, [&](const v1::MeshChunk& chunk) {
    upload.Append(SpanOf(chunk.vertices()), SpanOf(chunk.triangles()));
  });
  return upload.Finish();
}

// The first to say yes will do, so a frozen server matters only if no other has the resource.
std::optional<MemberId> MeshFetcher::FindHolder(const std::string& method, const server::Message& request) {
  std::map<MemberId, std::future<PeerResult>> answers;
  const std::shared_ptr<const store::ClusterView> view = peers_.ReadView();
  for (const store::ClusterMember& member : view->members) {
    if (member.id != membership_.id()) answers[member.id] = peers_.Ask(member.id, method, {}, request);
  }
  while (!answers.empty()) {
    answers.begin()->second.wait_for(kReplyPollInterval);
    for (auto entry = answers.begin(); entry != answers.end();) {
      const bool has_come = entry->second.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      if (has_come && entry->second.get().status.ok()) return entry->first;
      entry = has_come ? answers.erase(entry) : std::next(entry);
    }
  }
  return std::nullopt;
}

}  // namespace carom::cluster
