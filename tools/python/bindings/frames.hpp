// Frames between C++ and Python. In Python, a frame is its fields by name, with arrays for columns.
#pragma once

#include "bindings.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::python {

/// A checked frame whose columns are Python's arrays, wherever they lie. So it has no `bytes`.
class FrameView {
 public:
  explicit FrameView(const nb::dict& fields);

  const Frame& frame() const { return frame_; }
  /// The frame as it travels and is stored.
  Bytes sealed() const;

 private:
  std::vector<nb::object> arrays_;
  Frame frame_;
};

/// The fields of the trusted frames that lie back to back in `frames`. Their columns view and own these.
nb::list fields_of(Bytes frames);

}  // namespace mdctrig::python
