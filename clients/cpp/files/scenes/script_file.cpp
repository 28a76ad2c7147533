#include "clients/cpp/files/script_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cstddef>
#include <string_view>

#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/read_bytes.h"

namespace carom::files {
namespace {

// The server's limit.
constexpr std::size_t kMaxScriptBytes = std::size_t{256} << 10;

std::string FromUtf16(std::string_view bytes, bool is_big_endian) {
  if (bytes.size() % 2 != 0) throw BadValue("is cut off within a UTF-16 character");
  std::u16string units;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    const auto high = static_cast<unsigned char>(bytes[is_big_endian ? i : i + 1]);
    const auto low = static_cast<unsigned char>(bytes[is_big_endian ? i + 1 : i]);
    units += static_cast<char16_t>(high << 8 | low);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string DecodeScript(std::string text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = FromUtf16(text, text[0] == '\xFE');
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::algorithm::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (text.size() > kMaxScriptBytes)
    throw BadValue(fmt::format("is larger than a script's limit of {} KiB", kMaxScriptBytes >> 10));
  return text;
}

}  // namespace

std::string ReadScript(const std::filesystem::path& path) {
  std::string text;
  try {
    text = DecodeScript(ReadBytes(path, kMaxDocumentBytes));
  } catch (const BadValue& fault) {
    throw FileError(path, 0, fault.what());
  }
  // Bytecode, and UTF-16 without its mark, have zero bytes.
  std::string valid = boost::locale::conv::utf_to_utf<char>(text);
  std::erase(valid, '\0');
  if (valid == text) return text;
  const auto line = 1 + std::count(text.begin(), std::ranges::mismatch(text, valid).in1, '\n');
  throw FileError(path, line, "is not UTF-8 text: save the script's source as UTF-8");
}

}  // namespace carom::files
