#pragma once

#include <stdexcept>

namespace redcause {

/// The user's input is at fault: exit status 2, or HTTP 400. The message names the place and the cause.
class InputError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The input names something that does not exist: HTTP 404.
class NotFound : public InputError {
public:
  using InputError::InputError;
};

/// The sender lacks the right: HTTP 403.
class Forbidden : public InputError {
public:
  using InputError::InputError;
};

}  // namespace redcause
