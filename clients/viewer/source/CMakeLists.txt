# The viewer's side of a live session or a recording.
carom_add_library(carom_viewer_source PUBLIC carom_viewer_model carom_client carom_recording
  PRIVATE carom_key_file PkgConfig::GRPC PRIVATE PkgConfig::GRAPHICS)
