namespace {

__global__ void trap() { __trap(); }

}  // namespace

/// Leaves this process's CUDA context with a sticky error, as a kernel's bad access would.
void break_device() {
  cudaSetDevice(0);
  trap<<<1, 1>>>();
  cudaStreamSynchronize(nullptr);
}
