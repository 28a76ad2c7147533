// Highway compiles this file once for each instruction set, and picks one at run time.

#include "server/physics/crowd/rough_spheres.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/physics/crowd/rough_spheres.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace carom::physics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::uint32_t CullBlock(const std::array<std::vector<float>, 4>& columns, const RoughSpheres::Sphere& sphere,
                        std::size_t first) {
  const hn::CappedTag<float, RoughSpheres::kBlock> tag;
  std::uint32_t matches = 0;
  for (std::size_t lane = 0; lane < RoughSpheres::kBlock; lane += hn::Lanes(tag)) {
    const auto x = hn::Sub(hn::LoadU(tag, &columns[0][first + lane]), hn::Set(tag, sphere[0]));
    const auto y = hn::Sub(hn::LoadU(tag, &columns[1][first + lane]), hn::Set(tag, sphere[1]));
    const auto z = hn::Sub(hn::LoadU(tag, &columns[2][first + lane]), hn::Set(tag, sphere[2]));
    const auto radii = hn::Add(hn::LoadU(tag, &columns[3][first + lane]), hn::Set(tag, sphere[3]));
    const auto squared = hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z)));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, hn::Le(squared, hn::Mul(radii, radii)), bits.data());
    // Byte by byte: a load that is wider than the store before it stalls.
    for (std::size_t byte = 0; byte < (hn::Lanes(tag) + 7) / 8; ++byte)
      matches |= std::uint32_t{bits[byte]} << (lane + 8 * byte);
  }
  return matches;
}

}  // namespace carom::physics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace carom::physics {

HWY_EXPORT(CullBlock);

std::uint32_t RoughSpheres::MayOverlap(const Sphere& sphere, std::size_t first, std::size_t count) const {
  const auto wanted = static_cast<std::uint32_t>((std::uint64_t{1} << std::min(count, kBlock)) - 1);
  return HWY_DYNAMIC_DISPATCH(CullBlock)(columns_, sphere, first) & wanted;
}

}  // namespace carom::physics
#endif
