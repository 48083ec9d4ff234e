#pragma once

#include <gmock/gmock.h>

#include <string>

#include "sim/base/error.hpp"

namespace hgemmsim {

/// The message of the `Error` that `action` throws; a test failure if it throws none.
template <class Error = InputError, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace hgemmsim
