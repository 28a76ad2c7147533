#include "server/transport/grpc/reflection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "standard/reflection.pb.h"
#include "standard/reflection_alpha.pb.h"

namespace carom::transport {
namespace {

using ReflectionRequest = grpc::reflection::v1::ServerReflectionRequest;
using ReflectionResponse = grpc::reflection::v1::ServerReflectionResponse;
using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using server::OutboxPtr;
using Services = std::set<std::string>;

constexpr std::size_t kMaxUnreadReplies = 4;

// Adds the file, and then all that it imports.
void AddFile(const FileDescriptor* file, const std::string& asked_for, ReflectionResponse& response) {
  if (file == nullptr) throw StatusError(Code::kNotFound, "no file has " + Quote(asked_for));
  std::vector<const FileDescriptor*> files{file};
  for (std::size_t next = 0; next < files.size(); ++next) {
    google::protobuf::FileDescriptorProto proto;
    files[next]->CopyTo(&proto);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(proto.SerializeAsString());
    for (int i = 0; i < files[next]->dependency_count(); ++i) {
      const FileDescriptor* imported = files[next]->dependency(i);
      if (std::ranges::find(files, imported) == files.end()) files.push_back(imported);
    }
  }
}

// No message that the server knows has extensions.
void Fill(const ReflectionRequest& request, const Services& services, ReflectionResponse& response) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  switch (request.message_request_case()) {
    case ReflectionRequest::kListServices:
      for (const std::string& service : services)
        response.mutable_list_services_response()->add_service()->set_name(service);
      return;
    case ReflectionRequest::kFileByFilename:
      return AddFile(pool.FindFileByName(request.file_by_filename()), request.file_by_filename(), response);
    case ReflectionRequest::kFileContainingSymbol:
      return AddFile(pool.FindFileContainingSymbol(request.file_containing_symbol()),
                     request.file_containing_symbol(), response);
    case ReflectionRequest::kFileContainingExtension:
      throw StatusError(Code::kNotFound, "there is no such extension");
    case ReflectionRequest::kAllExtensionNumbersOfType:
      if (pool.FindMessageTypeByName(request.all_extension_numbers_of_type()) == nullptr)
        throw StatusError(Code::kNotFound,
                          "there is no type " + Quote(request.all_extension_numbers_of_type()));
      response.mutable_all_extension_numbers_response()->set_base_type_name(
          request.all_extension_numbers_of_type());
      return;
    case ReflectionRequest::MESSAGE_REQUEST_NOT_SET:
      throw StatusError(Code::kUnimplemented, "the request asks for nothing that this server knows");
  }
}

ReflectionResponse Reflect(const ReflectionRequest& request, const Services& services) {
  ReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  try {
    Fill(request, services, response);
  } catch (const StatusError& error) {
    response.mutable_error_response()->set_error_code(static_cast<int>(error.code()));
    response.mutable_error_response()->set_error_message(error.what());
  }
  return response;
}

class Reflection : public server::Receiver {
 public:
  Reflection(Services services, OutboxPtr caller)
      : services_(std::move(services)), caller_(std::move(caller)) {}

  bool Receive(std::string_view bytes) override {
    ReflectionRequest request;
    if (!request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
      throw StatusError(Code::kInvalidArgument, "the request is not a ServerReflectionRequest");
    caller_->Send({1, [reply = server::Message(Reflect(request, services_))](std::size_t) { return reply; }});
    // Only one read may follow, whether from the result or from NoteRoom.
    waits_for_room_ = true;
    return caller_->HasRoom(kMaxUnreadReplies) && waits_for_room_.exchange(false);
  }
  void End() override { caller_->Close(); }

  void NoteRoom() {
    if (waits_for_room_.exchange(false)) resume_reading();
  }

 private:
  const Services services_;
  OutboxPtr caller_;
  std::atomic<bool> waits_for_room_ = false;
};

}  // namespace

std::vector<server::Method> ReflectionMethods(Services services) {
  const std::array versions{
      std::string(ReflectionRequest::descriptor()->file()->service(0)->full_name()),
      std::string(grpc::reflection::v1alpha::Anchor::descriptor()->file()->service(0)->full_name())};
  services.insert(versions.begin(), versions.end());
  const auto open = [services](const server::CallPermitPtr&, const OutboxPtr& caller) {
    auto reflection = std::make_shared<Reflection>(services, caller);
    caller->OnRoom([weak = std::weak_ptr(reflection)] {
      if (const std::shared_ptr<Reflection> self = weak.lock()) self->NoteRoom();
    });
    return reflection;
  };
  const access::AccessRule rule{server::Role::kAdmin, access::Scope::kEverything};
  return {{versions[0] + "/ServerReflectionInfo", {open}, rule},
          {versions[1] + "/ServerReflectionInfo", {open}, rule}};
}

}  // namespace carom::transport
