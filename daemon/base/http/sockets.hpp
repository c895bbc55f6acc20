// Opens sockets. Each function throws InputError for a bad address, naming it.
#pragma once

#include <chrono>
#include <string>

#include "base/file.hpp"

namespace redcause {

/// Replaces a socket that a dead daemon left, but not one that answers, nor any other file.
Descriptor listen_on_path(const std::string& path);
/// "HOST:PORT".
Descriptor listen_on_port(const std::string& address);
/// The path of a Unix socket, or the HOST:PORT of another.
std::string address_of(const Descriptor& listener);

/// None if nothing answers there; `errno` says why. It waits as long as `patience`, unless that is zero.
Descriptor connect_to_path(const std::string& path, std::chrono::seconds patience = {});

}  // namespace redcause
