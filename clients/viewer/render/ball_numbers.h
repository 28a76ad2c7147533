// Pictures of the numbers that balls bear.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "clients/viewer/model/looks.h"

namespace carom::viewer {

class BallNumbers {
 public:
  // Black digits on a white square, whose inscribed circle is the ball's disc. Null if `number` is not one or
  // two digits, or if the font is missing.
  [[nodiscard]] ImagePtr PictureOf(const std::string& number);

 private:
  std::vector<unsigned char> font_;
  std::map<std::string, ImagePtr> pictures_;
};

}  // namespace carom::viewer
