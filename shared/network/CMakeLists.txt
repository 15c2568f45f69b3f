mdctrig_library(network SOURCES network.cpp network_bytes.cpp reference.cpp PUBLIC mdctrig::chamber)
