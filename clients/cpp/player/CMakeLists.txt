# Player: sends inputs, and predicts what they do.
carom_add_library(carom_client_player PUBLIC carom_client_stream PRIVATE carom_validation)
