// Passes frames between C++ and Python. On the Python side, a frame is a dict of its fields, with a NumPy
// array for each column.
#pragma once

#include "bindings.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::python {

/// A validated frame whose columns view Python's arrays. The arrays are not one block of memory, so
/// `frame().bytes` is empty.
class FrameView {
 public:
  explicit FrameView(const nb::dict& fields);

  const Frame& frame() const { return frame_; }
  /// Serialises the frame into the bytes that are sent and stored.
  Bytes sealed() const;

 private:
  std::vector<nb::object> arrays_;
  Frame frame_;
};

/// A dict of fields for each of the trusted frames that lie back to back in `frames`. The column arrays view
/// that buffer and keep it alive.
nb::list fields_of(Bytes frames);

}  // namespace mdctrig::python
