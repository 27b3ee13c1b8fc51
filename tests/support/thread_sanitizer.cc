// For the build under ThreadSanitizer alone. librdkafka uses C11's threads, which glibc implements out of the
// sanitizer's sight, so that it crashes in them. These take their place, and go through the functions that it watches.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <memory>

namespace {

int outcome(int error) {
  if (error == ETIMEDOUT) return thrd_timedout;
  if (error == EBUSY) return thrd_busy;
  return error == 0 ? thrd_success : thrd_error;
}

// glibc gives them the same layouts.
pthread_mutex_t* posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

struct Start {
  thrd_start_t function;
  void* argument;
};

void* run(void* given) {
  const std::unique_ptr<Start> start(static_cast<Start*>(given));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how a thread returns a number.
  return reinterpret_cast<void*>(std::intptr_t{start->function(start->argument)});
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones.
extern "C" {

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  return outcome(pthread_create(thread, nullptr, run, new Start{function, argument}));
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<std::intptr_t>(returned));
  return outcome(error);
}

int thrd_detach(thrd_t thread) { return outcome(pthread_detach(thread)); }

int mtx_lock(mtx_t* mutex) { return outcome(pthread_mutex_lock(posix(mutex))); }
int mtx_trylock(mtx_t* mutex) { return outcome(pthread_mutex_trylock(posix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return outcome(pthread_mutex_unlock(posix(mutex))); }
void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(posix(mutex)); }

int cnd_wait(cnd_t* condition, mtx_t* mutex) { return outcome(pthread_cond_wait(posix(condition), posix(mutex))); }
int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* deadline) {
  return outcome(pthread_cond_timedwait(posix(condition), posix(mutex), deadline));
}

// The sanitizer's own settings. It misses the lock of std::timed_mutex::try_lock_for(), and what other libraries do
// inside is not this project's to mend.
// NOLINTBEGIN(readability-identifier-naming)
const char* __tsan_default_suppressions() { return "mutex:std::timed_mutex::unlock\ncalled_from_lib:librdkafka.so\n"; }
const char* __tsan_default_options() { return "halt_on_error=1"; }
// NOLINTEND(readability-identifier-naming)
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
