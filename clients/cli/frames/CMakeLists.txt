# A session at one tick, in the formats of other programs.
carom_add_library(carom_cli_frames PUBLIC carom_cli_parser carom_viewer_model)
