#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <boost/core/noinit_adaptor.hpp>
#include <vector>

namespace mdctrig::cpu {

/// Starts on a cache line. Its elements start unwritten, unless a value is given.
template <class T>
using Aligned = std::vector<T, boost::noinit_adaptor<boost::alignment::aligned_allocator<T, 64>>>;

}  // namespace mdctrig::cpu
