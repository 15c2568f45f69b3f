#include "daemon.hpp"

int main(int argc, char** argv) { return mdctrig::daemon::run(argc, argv, mdctrig::choose_backend); }
