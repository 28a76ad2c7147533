# A session at one tick, in the formats of other programs.
pkg_check_modules(BASE64 REQUIRED IMPORTED_TARGET absl_strings)
carom_add_library(carom_cli_frames PUBLIC carom_cli_parser carom_viewer_model PRIVATE PkgConfig::BASE64)
