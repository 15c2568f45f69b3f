// What stays on the device: a library's tables, and a batch's arrays.
#pragma once

#include "mdctrig/chain/cuda/kernels.hpp"

namespace mdctrig::cuda {

class DeviceTables {
 public:
  DeviceTables(const Library& library, const Conditions& conditions)
      : tables_(put_tables(make_tables(library, conditions), [this]<class T>(const std::vector<T>& array) {
          if (array.empty()) return Viewed<T>();
          memory_.push_back(device_copy(array.data(), array.size() * sizeof(T)));
          return Viewed<T>(static_cast<const T*>(memory_.back().get()), array.size());
        })) {}

  const Tables& get() const { return tables_; }

 private:
  std::vector<Memory> memory_;
  Tables tables_;
};

class DeviceBatch : public Batch {
 public:
  explicit DeviceBatch(const Chamber& chamber) {
    adopt(host_.get());
    const std::size_t positions = batch_events * layout_of(chamber).size();
    allocate(arrays_.memory, 1);
    allocate(arrays_.segment_counts, batch_events);
    allocate(arrays_.segment_starts, positions / word_bits);
    allocate(arrays_.fired_templates, positions);
    allocate(arrays_.merged_templates, positions);
    allocate(arrays_.segment_hits, positions);
  }

  bool pin() override { return true; }
  DeviceArrays arrays() const { return arrays_; }
  cudaStream_t stream() const { return stream_.get(); }

  void upload() {
    check(cudaMemcpyAsync(arrays_.memory, &memory(), input_bytes(), cudaMemcpyHostToDevice, stream()),
          "upload a batch");
  }
  void wait() const { check(cudaStreamSynchronize(stream()), "decide a batch"); }

 private:
  template <class T>
  void allocate(T*& array, std::size_t count) {
    array = static_cast<T*>(device_.emplace_back(device_memory(count * sizeof(T))).get());
  }

  Memory host_ = pinned_memory(sizeof(BatchMemory));
  std::vector<Memory> device_;
  DeviceArrays arrays_{};
  Stream stream_ = new_stream();
};

}  // namespace mdctrig::cuda
