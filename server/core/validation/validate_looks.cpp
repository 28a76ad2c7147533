#include "server/core/validation/validate_looks.h"

#include <string>

#include "server/core/validation/limits.h"
#include "server/core/validation/validate_game.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

void CheckAsset(const v1::Asset& asset, const Checker& checker) {
  if (!asset.file().empty())
    checker.Refuse("file", "the server opens no files: upload " + Quote(asset.file()) + " and give its hash");
  if (asset.hash().empty()) checker.Refuse("", "needs a hash, or in a scene file a file");
}

void CheckBallLook(const v1::BallLook& look, const Checker& checker) {
  checker.Name("group", look.group());
  if (look.number().size() > 2 || look.number().find_first_not_of("0123456789") != std::string::npos)
    checker.Refuse("number", Quote(look.number()) + " is not one or two digits");
}

void CheckModel(const v1::Model& model, const Checker& checker) {
  checker.Name("collider", model.collider());
  v1::Collider placement;
  *placement.mutable_position() = model.position();
  *placement.mutable_rotation() = model.rotation();
  *placement.mutable_scale() = model.scale();
  CheckColliderFields(placement, checker);
}

void CheckSound(const v1::Sound& sound, const Checker& checker) {
  checker.Number("full_impulse", sound.full_impulse(), 0, kMaxImpulse);
  checker.Number("volume", sound.volume(), 0, 1);
  const v1::Trigger& when = sound.when();
  const Checker at = checker.In("when");
  if (!when.counter().empty() || when.reaches() != 0) at.Refuse("", "takes an event, and no counter");
  if (!v1::Trigger::Kind_IsValid(when.event())) at.Refuse("event", "is none of IMPACT, ENTER and EXIT");
  at.Name("group", when.group());
  at.Name("other_group", when.other_group());
  at.Name("collider", when.collider());
  at.Number("min_impulse", when.min_impulse(), 0, kMaxImpulse);
}

}  // namespace

void ValidateLooks(const v1::Scene& scene) {
  if (!scene.has_looks()) return;
  const v1::Looks& looks = scene.looks();
  const Checker checker("looks");
  checker.Entries("balls", looks.balls_size(), kMaxBallLooks);
  checker.Entries("models", looks.models_size(), kMaxModels);
  checker.Entries("sounds", looks.sounds_size(), kMaxSounds);
  checker.Color("background", looks.background());
  for (int i = 0; i < looks.balls_size(); ++i) CheckBallLook(looks.balls(i), checker.In("balls", i));
  for (int i = 0; i < looks.models_size(); ++i) CheckModel(looks.models(i), checker.In("models", i));
  for (int i = 0; i < looks.sounds_size(); ++i) CheckSound(looks.sounds(i), checker.In("sounds", i));
  ForEachAsset(looks, CheckAsset);
  // A script may bring groups and colliders of any name.
  if (!scene.has_script()) CheckNamesInLooks(scene, checker);
}

void ForEachAsset(const v1::Looks& looks,
                  const std::function<void(const v1::Asset&, const Checker&)>& visit) {
  const Checker checker("looks");
  for (int i = 0; i < looks.balls_size(); ++i) {
    if (looks.balls(i).has_texture()) visit(looks.balls(i).texture(), checker.In("balls", i).In("texture"));
  }
  for (int i = 0; i < looks.models_size(); ++i)
    visit(looks.models(i).asset(), checker.In("models", i).In("asset"));
  for (int i = 0; i < looks.sounds_size(); ++i)
    visit(looks.sounds(i).asset(), checker.In("sounds", i).In("asset"));
}

}  // namespace carom
