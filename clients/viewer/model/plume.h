// Where an emitter's balls will fly, for framing a scene before there are any.
#pragma once

#include <span>

#include "carom/v1/state.pb.h"
#include "clients/viewer/model/render_scene.h"

namespace carom::viewer {

// The bounds of some flights across the emitter's cone, each as far as the first of the planes that it meets.
[[nodiscard]] Bounds PlumeOf(const v1::Emitter& emitter, const v1::Setting& setting,
                             std::span<const SceneObject> planes);

}  // namespace carom::viewer
