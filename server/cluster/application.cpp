#include "server/cluster/application.h"

#include "server/access/forwarded_identity.h"

namespace carom::cluster {

peer::Application ApplicationOf(const server::MatchRequest& match) {
  peer::Application application;
  application.set_game(match.game);
  application.mutable_scene()->mutable_labels()->insert(match.scene.labels.begin(), match.scene.labels.end());
  application.set_ephemeral(match.ephemeral);
  application.set_unlisted(match.unlisted);
  *application.mutable_caller() = access::ToMessage(match.applicant.identity);
  application.set_name(match.applicant.name);
  application.set_request_id(match.applicant.request.id);
  application.set_fingerprint(match.applicant.request.fingerprint);
  return application;
}

server::MatchRequest MatchRequestOf(const peer::Application& application) {
  const auto& labels = application.scene().labels();
  return {application.game(),
          {.labels = {labels.begin(), labels.end()}},
          application.ephemeral(),
          {access::FromMessage(application.caller()),
           {application.request_id(), application.fingerprint()},
           application.name()},
          application.unlisted()};
}

}  // namespace carom::cluster
