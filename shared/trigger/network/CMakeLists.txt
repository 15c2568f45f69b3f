mdctrig_library(network SOURCES network.cpp network_bytes.cpp reference.cpp
                INSTALL dimensions.hpp network.hpp PUBLIC mdctrig::chamber)
