#include "clients/viewer/contacts.h"

#include <cmath>
#include <numbers>

namespace carom::viewer {
namespace {

constexpr std::size_t kBurst = 4;  // This many may come at one instant, as in a corner.
constexpr std::size_t kMaxKept = 2 * Contacts::kMaxShown;  // Those shown, and those still to come.
constexpr int kRingSegments = 20;
constexpr std::uint32_t kColor = 0xffd166;

void AppendMark(const Contact& contact, double age, double size, std::vector<Streak>& streaks) {
  const Vec3& normal = contact.normal;
  const auto opacity = static_cast<float>(1 - age * age);
  const auto end = [&](const Vec3& offset, double half_width, float share = 1) {
    return Streak::End{contact.position + size * offset, static_cast<float>(size * half_width),
                       share * opacity};
  };
  streaks.push_back({end(Vec3{0}, 0.035), end(0.72 * normal, 0.035), Rgb(kColor)});
  streaks.push_back({end(0.72 * normal, 0.15), end(normal, 0), Rgb(kColor)});

  const Vec3 u = glm::normalize(glm::cross(normal, std::abs(normal.y) < 0.9 ? Vec3{0, 1, 0} : Vec3{1, 0, 0}));
  const Vec3 v = glm::cross(normal, u);
  const auto on_ring = [&](int segment) {
    const double angle = 2 * std::numbers::pi * segment / kRingSegments;
    return end(0.45 * std::sqrt(age) * (std::cos(angle) * u + std::sin(angle) * v) + 0.04 * normal, 0.025,
               0.7F);
  };
  for (int segment = 0; segment < kRingSegments; ++segment) {
    streaks.push_back({on_ring(segment), on_ring(segment + 1), Rgb(kColor)});
  }
}

}  // namespace

void Contacts::Add(const Contact& contact) {
  if (!contacts_.empty() && contact.time < contacts_.back().time) Clear();  // The session started over.
  if (contacts_.size() >= kBurst &&
      contact.time - contacts_[contacts_.size() - kBurst].time < kBurst * kLifetime / kMaxShown) {
    return;
  }
  contacts_.push_back(contact);
  if (contacts_.size() > kMaxKept) contacts_.pop_front();
}

void Contacts::AppendStreaks(double time, double size, std::vector<Streak>& streaks) const {
  for (const Contact& contact : contacts_) {
    const double age = (time - contact.time) / kLifetime;
    if (age >= 0 && age < 1) AppendMark(contact, age, size, streaks);
  }
}

}  // namespace carom::viewer
