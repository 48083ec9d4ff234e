#pragma once

#include <functional>
#include <memory>

namespace hgemmsim {

/// A function that can suspend itself at any depth of its calls. It has a thread for its stack, but
/// it and its owner never run at the same time.
class Coroutine {
 public:
  /// The function starts at the first resume().
  explicit Coroutine(std::function<void()> function);
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;
  /// Unwinds a suspended function, by an exception from suspend() that it must not catch.
  ~Coroutine();

  /// Runs the function until it suspends or ends, and returns whether it has ended. Rethrows its
  /// exception.
  bool resume();
  /// Called by the function: returns at the next resume().
  void suspend();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Suspends the calling thread.
void sleep_for_seconds(double seconds);

}  // namespace hgemmsim
