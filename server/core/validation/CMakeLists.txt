carom_add_library(carom_validation PUBLIC carom_messages carom_prediction fmt::fmt)
