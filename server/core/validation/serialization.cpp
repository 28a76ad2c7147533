#include "server/core/validation/serialization.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "server/core/base/status.h"

namespace carom {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

[[noreturn]] void RefuseMalformed(const Descriptor& type) {
  throw StatusError(Code::kInvalidArgument,
                    fmt::format("the request holds a {} that is malformed, or has text that is not UTF-8",
                                type.full_name()));
}

// The low three bits of a tag, as protobuf's guide to its encoding numbers them.
enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

WireType WireTypeOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return kFixed64;
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return kFixed32;
    default:
      return FieldDescriptor::IsTypePackable(field.type()) ? kVarint : kLengthDelimited;
  }
}

bool SkipValue(CodedInputStream& input, std::uint32_t wire_type) {
  std::uint64_t number = 0;
  if (wire_type == kVarint) return input.ReadVarint64(&number);
  int size = wire_type == kFixed64 ? 8 : 4;
  return (wire_type != kLengthDelimited || input.ReadVarintSizeAsInt(&size)) && input.Skip(size);
}

// Walks a message without allocating. No request type contains itself, so the depth is bounded.
void Survey(CodedInputStream& input, const Descriptor& type, std::size_t& parts) {
  while (const std::uint32_t tag = input.ReadTag()) {
    const auto number = static_cast<int>(tag >> 3);
    const std::uint32_t wire_type = tag & 7;
    const FieldDescriptor* field = type.FindFieldByNumber(number);
    if (field == nullptr) {
      throw StatusError(Code::kInvalidArgument,
                        fmt::format("this server knows no field {} of {}", number, type.full_name()));
    }
    if (wire_type != WireTypeOf(*field) && !(field->is_packable() && wire_type == kLengthDelimited))
      RefuseMalformed(type);
    if (!FieldDescriptor::IsTypePackable(field->type()) && ++parts > kMaxRequestParts) {
      throw StatusError(
          Code::kResourceExhausted,
          fmt::format("the request has more than the limit of {} messages and strings", kMaxRequestParts));
    }
    if (const Descriptor* inner = field->message_type()) {
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      Survey(input, *inner, parts);
      if (!input.CheckEntireMessageConsumedAndPopLimit(outer)) RefuseMalformed(*inner);
    } else if (!SkipValue(input, wire_type)) {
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
