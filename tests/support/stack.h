// Runs work on the smallest stack that the library promises to fit.
#ifndef TESTS_SUPPORT_STACK_H
#define TESTS_SUPPORT_STACK_H

#include <gtest/gtest.h>
#include <pthread.h>

#include <exception>
#include <functional>

namespace pbwtest {

// What the work throws comes out of this call.
inline void OnSmallStack(const std::function<void()>& work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
#ifndef PBW_SANITIZED  // A sanitizer's frames are several times larger.
  pthread_attr_setstacksize(&attributes, 512 << 10);
#endif
  struct Call {
    const std::function<void()>& work;
    std::exception_ptr thrown;
  } call = {work, nullptr};
  auto start = [](void* context) -> void* {
    Call* self = static_cast<Call*>(context);
    try {
      self->work();
    } catch (...) {
      self->thrown = std::current_exception();
    }
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &call), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (call.thrown) std::rethrow_exception(call.thrown);
}

}  // namespace pbwtest

#endif
