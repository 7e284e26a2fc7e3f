// A thin layer over the OpenCL C API: owned handles, and failures that name the call. Calls go through the
// dispatch table that heads every object of an installable driver (cl_khr_icd), as the usual loader's do.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "search/integers.h"

namespace mfaktd::opencl {

template <class Object>
const cl_icd_dispatch& api(Object* object) {
  return **reinterpret_cast<const cl_icd_dispatch* const*>(object);
}

// Throws std::runtime_error, or std::bad_alloc if the host is out of memory.
void check(cl_int status, const char* call);

template <class Pointer, auto kRelease>
struct Releaser {
  void operator()(Pointer object) const { (api(object).*kRelease)(object); }
};
template <class Pointer, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, Releaser<Pointer, kRelease>>;

using Program = Owned<cl_program, &cl_icd_dispatch::clReleaseProgram>;

// The text of a clGet*Info query, given as a function of its last three arguments. Empty if it is refused.
template <class Query>
std::string query_text(Query query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
}

class Context {
 public:
  explicit Context(cl_device_id device);

  [[nodiscard]] cl_context get() const { return context_.get(); }
  [[nodiscard]] cl_device_id device() const { return device_; }

 private:
  cl_device_id device_;
  Owned<cl_context, &cl_icd_dispatch::clReleaseContext> context_;
};

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Context& context, size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
         const void* contents = nullptr);
  Buffer(const Context& context, std::span<const u32> constants)
      : Buffer(context, constants.size_bytes(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, constants.data()) {}

  [[nodiscard]] cl_mem get() const { return memory_.get(); }
  [[nodiscard]] size_t bytes() const { return bytes_; }
  template <class Element = u32>
  [[nodiscard]] u32 length() const {
    return static_cast<u32>(bytes_ / sizeof(Element));
  }

 private:
  Owned<cl_mem, &cl_icd_dispatch::clReleaseMemObject> memory_;
  size_t bytes_ = 0;
};

class Event {
 public:
  explicit Event(cl_event event) : event_(event) {}
  // Never waits: NVIDIA's waits spin a core. Throws if the command failed.
  [[nodiscard]] bool done() const;

 private:
  Owned<cl_event, &cl_icd_dispatch::clReleaseEvent> event_;
};

class Kernel {
 public:
  Kernel(const Program& program, const char* name);

  [[nodiscard]] cl_kernel get() const { return kernel_.get(); }
  [[nodiscard]] u32 largest_group(const Context& context) const;

  template <class... Args>
  void set_arguments(const Args&... arguments) {
    cl_uint index = 0;
    (set(index++, arguments), ...);
  }

 private:
  template <class Value>
  void set(cl_uint index, const Value& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle
    check(api(get()).clSetKernelArg(get(), index, sizeof(Value), &value), "clSetKernelArg");
  }
  void set(cl_uint index, const Buffer& buffer) { set(index, buffer.get()); }

  Owned<cl_kernel, &cl_icd_dispatch::clReleaseKernel> kernel_;
};

// In order. Only map() and finish() wait.
class Queue {
 public:
  explicit Queue(const Context& context);

  void launch(const Kernel& kernel, size_t groups, size_t group);
  // Done when all that is queued so far is.
  Event marker();
  void write(const Buffer& buffer, const void* source, size_t bytes);
  void read(const Buffer& buffer, void* target, size_t bytes);
  void clear(const Buffer& buffer);
  void* map(const Buffer& buffer);
  void unmap(const Buffer& buffer, void* mapped) noexcept;
  void flush();
  void finish() noexcept;

 private:
  [[nodiscard]] cl_command_queue get() const { return queue_.get(); }

  Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue> queue_;
};

// Page-locked host memory: copies from or to any other kind can block the caller. The queue must be idle
// here, and outlive this.
class PinnedMemory {
 public:
  PinnedMemory(const Context& context, Queue& queue, size_t bytes)
      : queue_(queue),
        buffer_(context, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR),
        data_(queue.map(buffer_)) {}
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() { queue_.unmap(buffer_, data_); }

  template <class Element>
  [[nodiscard]] Element* as() const {
    return static_cast<Element*>(data_);
  }

 private:
  Queue& queue_;
  Buffer buffer_;
  void* data_;
};

}  // namespace mfaktd::opencl
