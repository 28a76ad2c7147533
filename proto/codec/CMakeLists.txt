add_library(carom_codec STATIC decoder.cpp encoder.cpp trajectory.cpp)
