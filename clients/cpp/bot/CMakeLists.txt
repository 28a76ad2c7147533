# HockeyBot and its Rink.
carom_add_library(carom_client_bot PUBLIC carom_client_player PRIVATE carom_validation)
