#include "server/service/methods.h"

#include "server/service/host.h"
#include "server/service/request_decoder.h"

namespace carom::server {

std::vector<Method> MakeMethods(Host& host) {
  using enum Role;
  using enum access::Scope;
  using enum Route;
  using enum Resend;
  const RequestDecoder decoder(host.registry, host.memory.transit);

  // A row has the name, the handler, who may call it (AccessRule), and how a cluster routes it (Routing).
  // clang-format off
  return {
      {"carom.v1.Sessions/CreateSession", decoder.Single(host.sessions, &SessionsHandler::CreateSession),
       {kAdmin, kSessions, {"session"}}, {kCreate}},
      // These two handlers leave out the sessions that the caller's token is not for.
      {"carom.v1.Sessions/ListSessions", decoder.Single(host.sessions, &SessionsHandler::ListSessions),
       {kViewer, kAny}, {kList}},
      {"carom.v1.Sessions/WatchSessions", decoder.Single(host.sessions, &SessionsHandler::WatchSessions),
       {kViewer, kAny}, {kWatch}},
      {"carom.v1.Sessions/GetSession", decoder.Single(host.sessions, &SessionsHandler::GetSession),
       {kViewer, kSessions, {"session"}}, {kHolder, kAlways}},
      {"carom.v1.Sessions/DeleteSession", decoder.Single(host.sessions, &SessionsHandler::DeleteSession),
       {kAdmin, kSessions, {"session"}}, {kHolder}},
      {"carom.v1.Sessions/Apply", decoder.Single(host.sessions, &SessionsHandler::Apply),
       {kAdmin, kSessions, {"session"}}, {kHolder}},
      {"carom.v1.Sessions/Step", decoder.Single(host.sessions, &SessionsHandler::Step),
       {kAdmin, kSessions, {"session"}}, {kHolder}},
      {"carom.v1.Sessions/StepMany", decoder.Single(host.step_many, &StepManyHandler::StepMany),
       {kAdmin, kEverything}, {kMany}},
      // GetState and Query only read, but they can hold a session up.
      {"carom.v1.Sessions/GetState", decoder.Single(host.sessions, &SessionsHandler::GetState),
       {kAdmin, kSessions, {"session"}}, {kHolder, kAlways}},
      {"carom.v1.Sessions/Query", decoder.Single(host.sessions, &SessionsHandler::Query),
       {kAdmin, kSessions, {"session"}}, {kHolder, kAlways}},
      {"carom.v1.Sessions/SaveSession", decoder.Single(host.sessions, &SessionsHandler::SaveSession),
       {kAdmin, kSessions, {"session"}}, {kHolder, kAlways}},
      {"carom.v1.Sessions/RestoreSession", decoder.Streamed<SessionsHandler::RestoreStream>(host.sessions),
       {kAdmin, kSessions, {"session"}}, {kCreate, kNever}},
      {"carom.v1.Sessions/ForkSession", decoder.Single(host.sessions, &SessionsHandler::ForkSession),
       {kAdmin, kSessions, {"source", "session"}}, {kFork}},
      {"carom.v1.Sessions/VerifySession", decoder.Single(host.verify, &VerifyHandler::VerifySession),
       {kAdmin, kSessions, {"session"}}, {kHolder, kAlways}},
      // With its key, a page could trick an admin into clicks.
      {"carom.v1.Sessions/GetViewerPage", decoder.Single(host.viewer_page, &ViewerPageHandler::GetViewerPage),
       {kAdmin, kSessions, {"session"}}, {kLocal}},

      {"carom.v1.Lobby/Join", decoder.Single(host.lobby, &LobbyHandler::Join),
       {kViewer, kSessions, {"session"}, {.role = kPlayer, .without = "spectator"}}, {kHolder}},
      {"carom.v1.Lobby/JoinOrCreate", decoder.Single(host.lobby, &LobbyHandler::JoinOrCreate),
       {kPlayer, kGame, {"session"}, {.role = kAdmin, .with = "scene"}}, {kMatch}},
      {"carom.v1.Lobby/Leave", decoder.Single(host.lobby, &LobbyHandler::Leave),
       {kViewer, kSessions, {"session"}, {.role = kAdmin, .with = "member"}}, {kHolder}},
      {"carom.v1.Lobby/Ready", decoder.Single(host.lobby, &LobbyHandler::Ready),
       {kPlayer, kSessions, {"session"}}, {kHolder, kAlways}},

      // Meshes and assets belong to no session, and only those who have seen one know its hash.
      {"carom.v1.Meshes/UploadMesh", decoder.Streamed<MeshesHandler::UploadStream>(host.meshes),
       {kAdmin, kAny}, {kLocal}},
      {"carom.v1.Meshes/FindMesh", decoder.Single(host.meshes, &MeshesHandler::FindMesh),
       {kViewer, kAny}, {kMesh}},
      {"carom.v1.Meshes/GetMesh", decoder.Single(host.meshes, &MeshesHandler::GetMesh),
       {kViewer, kAny}, {kMesh}},
      {"carom.v1.Assets/UploadAsset", decoder.Streamed<MeshesHandler::AssetUploadStream>(host.meshes),
       {kAdmin, kAny}, {kLocal}},
      {"carom.v1.Assets/FindAsset", decoder.Single(host.meshes, &MeshesHandler::FindAsset),
       {kViewer, kAny}, {kMesh}},
      {"carom.v1.Assets/GetAsset", decoder.Single(host.meshes, &MeshesHandler::GetAsset),
       {kViewer, kAny}, {kMesh}},

      {"carom.v1.Streams/Follow", decoder.Streamed<StreamsHandler::FollowStream>(host.streams),
       {kViewer, kSessions, {"session"}, {.role = kPlayer, .with = "inputs"}, "token"}, {kHolder, kNever}},
      {"carom.v1.Streams/Watch", decoder.Single(host.streams, &StreamsHandler::Watch),
       {kViewer, kSessions, {"session"}}, {kHolder, kAlways}},
  };
  // clang-format on
}

}  // namespace carom::server
