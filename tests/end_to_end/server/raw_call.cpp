#include "tests/end_to_end/server/raw_call.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/support/sync_stream.h>

#include <filesystem>
#include <map>

#include "proto/abseil_locks.h"
#include "tests/support/process.h"

namespace carom::test {
namespace {

namespace protobuf = google::protobuf;
using grpc::ByteBuffer;

// Read from the .proto files themselves, so that no list kept by hand can miss a new service.
struct Protocol {
  Protocol() {
    std::vector<std::string> command{CAROM_PROTOC, "-I", CAROM_PROTO_FOLDER, "--include_imports",
                                     "-o/dev/stdout"};
    for (const auto& entry : std::filesystem::recursive_directory_iterator(CAROM_PROTO_FOLDER)) {
      if (entry.path().extension() == ".proto") command.push_back(entry.path());
    }
    const Outcome compiled = RunProgram(command);
    protobuf::FileDescriptorSet files;
    if (compiled.exit_code != 0 || !files.ParseFromString(compiled.out))
      throw std::runtime_error(compiled.err);
    for (const protobuf::FileDescriptorProto& source : files.file()) {
      const protobuf::FileDescriptor& file = *pool.BuildFile(source);
      for (int i = 0; i < file.service_count(); ++i) Add(*file.service(i));
    }
  }

  void Add(const protobuf::ServiceDescriptor& service) {
    for (int i = 0; i < service.method_count(); ++i) {
      const protobuf::MethodDescriptor& method = *service.method(i);
      requests["/" + std::string(service.full_name()) + "/" + std::string(method.name())] =
          factory.GetPrototype(method.input_type());
    }
  }

  protobuf::DescriptorPool pool;
  protobuf::DynamicMessageFactory factory;
  std::map<std::string, const protobuf::Message*> requests;
};

const Protocol& TheProtocol() {
  static const Protocol protocol;
  return protocol;
}

}  // namespace

std::string Encode(const std::string& method, const std::string& text) {
  if (text.empty()) return "";
  const std::unique_ptr<protobuf::Message> request(TheProtocol().requests.at(method)->New());
  if (!protobuf::TextFormat::ParseFromString(text, request.get())) throw std::invalid_argument(text);
  return request->SerializeAsString();
}

Link NewLink(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  StopSearchForDeadlocks();
  return grpc::CreateCustomChannel((address.starts_with('[') ? "ipv6:" : "ipv4:") + address,
                                   grpc::InsecureChannelCredentials(), arguments);
}

std::vector<std::string> ProtocolMethods() {
  std::vector<std::string> paths;
  for (const auto& [path, request] : TheProtocol().requests) paths.push_back(path);
  return paths;
}

struct RawCall::Parts {
  std::string method;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> stream;
};

RawCall::RawCall(const Link& link, const std::string& method, const std::string& token,
                 const std::string& scheme)
    : parts_(std::make_unique<Parts>()) {
  parts_->method = method;
  parts_->context.set_deadline(std::chrono::system_clock::now() + kTimeout);
  if (!token.empty()) parts_->context.AddMetadata("authorization", scheme + token);
  // As generated stubs do. The public generic stub has no blocking calls.
  parts_->stream.reset(grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
      link.get(), {parts_->method.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &parts_->context));
}

RawCall::~RawCall() { parts_->context.TryCancel(); }

bool RawCall::Write(const std::string& request) { return WriteBytes(Encode(parts_->method, request)); }

bool RawCall::WriteBytes(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return parts_->stream->Write(ByteBuffer(&slice, 1));
}

void RawCall::WritesDone() { parts_->stream->WritesDone(); }

std::optional<std::string> RawCall::Read() {
  ByteBuffer buffer;
  grpc::Slice slice;
  if (!parts_->stream->Read(&buffer) || !buffer.DumpToSingleSlice(&slice).ok()) return std::nullopt;
  return std::string(slice.begin(), slice.end());
}

grpc::Status RawCall::Finish() {
  while (Read()) {
  }
  return parts_->stream->Finish();
}

Reply Ask(const Link& link, const std::string& method, const std::string& token, const std::string& request) {
  RawCall call(link, method, token);
  call.Write(request);
  call.WritesDone();
  if (const std::optional<std::string> bytes = call.Read()) return {grpc::Status::OK, *bytes};
  const grpc::Status status = call.Finish();
  return {status.ok() ? grpc::Status(grpc::UNKNOWN, "the call ended well, but with no reply") : status};
}

}  // namespace carom::test
