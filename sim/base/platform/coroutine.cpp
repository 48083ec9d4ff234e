#include "sim/base/platform/coroutine.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace hgemmsim {

struct Coroutine::State {
  struct Cancelled {};
  enum class Turn : bool { owner, function };

  void give_turn(Turn next) {
    const std::scoped_lock lock(mutex);
    turn = next;
    changed.notify_one();
  }
  void await_turn(Turn own) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return turn == own; });
  }
  void await_resumption() {
    await_turn(Turn::function);
    if (is_cancelled) throw Cancelled{};
  }

  std::function<void()> function;
  std::mutex mutex;
  std::condition_variable changed;
  Turn turn = Turn::owner;
  bool is_cancelled = false, has_ended = false;
  std::exception_ptr failure;
  std::thread thread;
};

Coroutine::Coroutine(std::function<void()> function) : state_(std::make_unique<State>()) {
  state_->function = std::move(function);
  state_->thread = std::thread([state = state_.get()] {
    try {
      state->await_resumption();
      state->function();
    } catch (...) {
      state->failure = std::current_exception();
    }
    state->has_ended = true;
    state->give_turn(State::Turn::owner);
  });
}

Coroutine::~Coroutine() {
  state_->is_cancelled = true;
  state_->give_turn(State::Turn::function);
  state_->thread.join();
}

bool Coroutine::resume() {
  if (state_->has_ended) return true;
  state_->give_turn(State::Turn::function);
  state_->await_turn(State::Turn::owner);
  if (state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
  return state_->has_ended;
}

void Coroutine::suspend() {
  state_->give_turn(State::Turn::owner);
  state_->await_resumption();
}

void sleep_for_seconds(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace hgemmsim
