#include "server/runtime/message.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace carom::server {
namespace {

std::string FieldHeader(int field_number, std::size_t size) {
  constexpr int kLengthDelimited = 2;
  std::string header;
  {
    google::protobuf::io::StringOutputStream sink(&header);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.WriteTag(field_number << 3 | kLengthDelimited);
    stream.WriteVarint64(size);
  }
  return header;
}

}  // namespace

Message::Message(const google::protobuf::MessageLite& fields)
    : pieces_{std::make_shared<const std::string>(fields.SerializeAsString())} {}

void Message::Share(int field_number, SharedBytes value) {
  pieces_.push_back(std::make_shared<const std::string>(FieldHeader(field_number, value->size())));
  pieces_.push_back(std::move(value));
}

Message Message::Within(const google::protobuf::MessageLite& outer, int field_number) const {
  Message whole = *this;
  whole.pieces_.insert(
      whole.pieces_.begin(),
      std::make_shared<const std::string>(outer.SerializeAsString() + FieldHeader(field_number, size())));
  return whole;
}

std::size_t Message::size() const {
  std::size_t bytes = 0;
  for (const SharedBytes& piece : pieces_) bytes += piece->size();
  return bytes;
}

}  // namespace carom::server
