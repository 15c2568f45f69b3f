// mdctrig._core: a thin binding of the C++ libraries. mdctrig/_core.pyi declares its types, and the package's
// Python modules wrap it in the interface that users see.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <span>

namespace mdctrig::python {

namespace nb = nanobind;
using Path = std::filesystem::path;

/// Releases the global interpreter lock for the lifetime of this object.
class WithoutLock {
 public:
  WithoutLock() = default;
  WithoutLock(const WithoutLock&) = delete;
  WithoutLock& operator=(const WithoutLock&) = delete;
  ~WithoutLock() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // When Python exits, it ends a daemon thread here by unwinding the stack. Unwinding out of a destructor
      // would abort the process, so the thread sleeps instead.
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Releases the interpreter lock during a bound call. Use it for calls that block or compute, and touch no
/// Python object.
using Unlocked = nb::call_guard<WithoutLock>;

template <class... T>
using Array = nb::ndarray<T..., nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Views an array's values. The array must have the element type T, and must outlive the view.
template <class T>
std::span<const T> values_of(nb::handle array) {
  const auto typed = nb::cast<Array<T>>(array, /*convert=*/false);
  return {static_cast<const T*>(typed.data()), typed.size()};
}

/// A NumPy view of memory that `owner` keeps alive. It is read-only if T is const.
template <class T>
nb::object array_of(std::span<T> values, nb::handle owner) {
  return nb::cast(nb::ndarray<nb::numpy, T>(values.data(), {values.size()}, owner), nb::rv_policy::reference);
}

/// Moves a container into a Python capsule. Returns the capsule and a span of the container's values.
template <class Container>
auto adopt(Container container) {
  auto* const kept = new Container(std::move(container));
  return std::pair(nb::capsule(kept, [](void* owned) noexcept { delete static_cast<Container*>(owned); }),
                   std::span(*kept));
}

template <class T>
nb::object array_of(std::vector<T> values) {
  const auto [owner, kept] = adopt(std::move(values));
  return array_of(kept, owner);
}

void bind_chamber(nb::module_& module);
void bind_frames(nb::module_& module);
void bind_files(nb::module_& module);
void bind_matching(nb::module_& module);
void bind_links(nb::module_& module);

}  // namespace mdctrig::python
