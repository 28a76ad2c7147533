#include "clients/cli/frames/growing_file.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include "clients/cpp/files/file_error.h"

namespace carom::cli {
namespace {

[[noreturn]] void ThrowErrno(const std::filesystem::path& path) {
  throw files::FileError(path, 0, "cannot be written: " + std::generic_category().message(errno));
}

}  // namespace

void GrowingFile::CheckWritable(const std::filesystem::path& path) {
  std::error_code error;
  const bool is_new = !std::filesystem::exists(std::filesystem::symlink_status(path, error));
  // To open and close a named pipe would end its reader's input.
  if (std::filesystem::is_fifo(path, error)) return;
  if (!std::ofstream(path, std::ios::app)) ThrowErrno(path);
  if (is_new) std::filesystem::remove(path, error);
}

GrowingFile::GrowingFile(std::filesystem::path path, std::string ending)
    : path_(std::move(path)), ending_(std::move(ending)), stream_(path_, std::ios::binary) {
  Check();
}

GrowingFile::~GrowingFile() {
  if (bytes_ == whole_bytes_) return;
  stream_.close();
  std::error_code error;
  std::filesystem::resize_file(path_, whole_bytes_, error);
  if (!error) std::ofstream(path_, std::ios::binary | std::ios::app) << ending_;
}

void GrowingFile::Write(std::string_view bytes) {
  if (bytes_ == whole_bytes_ && !ending_.empty()) stream_.seekp(static_cast<std::streamoff>(bytes_));
  bytes_ += bytes.size();
  stream_ << bytes;
  Check();
}

void GrowingFile::EndFrame() {
  stream_ << ending_ << std::flush;
  Check();
  whole_bytes_ = bytes_;
}

void GrowingFile::Check() const {
  if (!stream_) ThrowErrno(path_);
}

}  // namespace carom::cli
