// What sessions share by hash: a mesh, or an asset.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "server/core/base/memory_budget.h"

namespace carom {

// Immutable, and so safe on any thread.
class Resource {
 public:
  // `reservation` must cover the content.
  Resource(std::string hash, MemoryReservation reservation)
      : hash_(std::move(hash)), reservation_(std::move(reservation)) {}
  virtual ~Resource() = default;

  [[nodiscard]] const std::string& hash() const { return hash_; }
  // As uploaded.
  [[nodiscard]] virtual std::size_t size_bytes() const = 0;

 private:
  std::string hash_;
  MemoryReservation reservation_;
};

// A file for viewers, such as a texture, a model or a sound. The server never reads it.
class Asset : public Resource {
 public:
  Asset(std::string data, std::string hash, MemoryReservation reservation)
      : Resource(std::move(hash), std::move(reservation)), data_(std::move(data)) {}

  [[nodiscard]] std::string_view data() const { return data_; }
  [[nodiscard]] std::size_t size_bytes() const override { return data_.size(); }

 private:
  std::string data_;
};

using ResourcePtr = std::shared_ptr<const Resource>;
using AssetPtr = std::shared_ptr<const Asset>;

}  // namespace carom
