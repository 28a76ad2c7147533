#include "server/core/validation/serialization.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format.h>

#include "server/core/base/status.h"

namespace carom {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormat;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

[[noreturn]] void RefuseMalformed(const Descriptor& type) {
  throw StatusError(Code::kInvalidArgument,
                    fmt::format("the request holds a {} that is malformed, or has text that is not UTF-8",
                                type.full_name()));
}

bool HasWireType(const FieldDescriptor& field, WireFormatLite::WireType wire_type) {
  return wire_type == WireFormat::WireTypeForFieldType(field.type()) ||
         (field.is_packable() && wire_type == WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
}

// Walks a message without allocating. No request type contains itself, so the depth is bounded.
void Survey(CodedInputStream& input, const Descriptor& type, std::size_t& parts) {
  while (const std::uint32_t tag = input.ReadTag()) {
    const int number = WireFormatLite::GetTagFieldNumber(tag);
    const FieldDescriptor* field = type.FindFieldByNumber(number);
    if (field == nullptr) {
      throw StatusError(Code::kInvalidArgument,
                        fmt::format("this server knows no field {} of {}", number, type.full_name()));
    }
    if (!HasWireType(*field, WireFormatLite::GetTagWireType(tag))) RefuseMalformed(type);
    if (!FieldDescriptor::IsTypePackable(field->type()) && ++parts > kMaxRequestParts) {
      throw StatusError(
          Code::kResourceExhausted,
          fmt::format("the request has more than the limit of {} messages and strings", kMaxRequestParts));
    }
    if (const Descriptor* inner = field->message_type()) {
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      Survey(input, *inner, parts);
      if (!input.CheckEntireMessageConsumedAndPopLimit(outer)) RefuseMalformed(*inner);
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      RefuseMalformed(type);
    }
  }
}

}  // namespace

void Parse(std::string_view bytes, google::protobuf::Message& request) {
  const auto size = static_cast<int>(bytes.size());
  CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()), size);
  std::size_t parts = 0;
  Survey(input, *request.GetDescriptor(), parts);
  if (!request.ParseFromArray(bytes.data(), size)) RefuseMalformed(*request.GetDescriptor());
}

std::string SerializeInOrder(const google::protobuf::MessageLite& message) {
  std::string bytes;
  bytes.reserve(message.ByteSizeLong());
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&stream);
  }
  return bytes;
}

}  // namespace carom
