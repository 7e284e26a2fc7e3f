#include "engine/opencl/api.h"

#include <fmt/core.h>

namespace mfaktd::opencl {

void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  if (status == CL_OUT_OF_HOST_MEMORY) throw std::bad_alloc();
  const char* meaning = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? " (out of device memory)"
                        : status == CL_OUT_OF_RESOURCES            ? " (out of resources, or a device fault)"
                        : status == CL_DEVICE_NOT_AVAILABLE        ? " (device not available)"
                                                                   : "";
  throw std::runtime_error(fmt::format("{} failed with OpenCL error {}{}", call, status, meaning));
}

Context::Context(cl_device_id device) : device_(device) {
  cl_int status = CL_SUCCESS;
  context_.reset(api(device).clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext");
}

Buffer::Buffer(const Context& context, size_t bytes, cl_mem_flags flags, const void* contents)
    : bytes_(bytes) {
  cl_int status = CL_SUCCESS;
  memory_.reset(
      api(context.get()).clCreateBuffer(context.get(), flags, bytes, const_cast<void*>(contents), &status));
  check(status, "clCreateBuffer");
}

bool Event::done() const {
  cl_int state = CL_QUEUED;
  check(api(event_.get())
            .clGetEventInfo(event_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
        "clGetEventInfo");
  if (state < 0) check(state, "a queued command");
  return state == CL_COMPLETE;
}

Kernel::Kernel(const Program& program, const char* name) {
  cl_int status = CL_SUCCESS;
  kernel_.reset(api(program.get()).clCreateKernel(program.get(), name, &status));
  check(status, "clCreateKernel");
}

u32 Kernel::largest_group(const Context& context) const {
  size_t size = 0;
  check(api(get()).clGetKernelWorkGroupInfo(get(), context.device(), CL_KERNEL_WORK_GROUP_SIZE, sizeof size,
                                            &size, nullptr),
        "clGetKernelWorkGroupInfo");
  return static_cast<u32>(size);
}

Queue::Queue(const Context& context) {
  cl_int status = CL_SUCCESS;
  queue_.reset(api(context.get()).clCreateCommandQueue(context.get(), context.device(), 0, &status));
  check(status, "clCreateCommandQueue");
}

void Queue::launch(const Kernel& kernel, size_t groups, size_t group) {
  const size_t items = groups * group;
  check(
      api(get()).clEnqueueNDRangeKernel(get(), kernel.get(), 1, nullptr, &items, &group, 0, nullptr, nullptr),
      "clEnqueueNDRangeKernel");
}

Event Queue::marker() {
  cl_event event = nullptr;
  check(api(get()).clEnqueueMarkerWithWaitList(get(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
  return Event(event);
}

void Queue::write(const Buffer& buffer, const void* source, size_t bytes) {
  check(api(get()).clEnqueueWriteBuffer(get(), buffer.get(), CL_FALSE, 0, bytes, source, 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
}

void Queue::read(const Buffer& buffer, void* target, size_t bytes) {
  check(api(get()).clEnqueueReadBuffer(get(), buffer.get(), CL_FALSE, 0, bytes, target, 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

void Queue::clear(const Buffer& buffer) {
  const u32 zero = 0;
  check(api(get()).clEnqueueFillBuffer(get(), buffer.get(), &zero, sizeof zero, 0, buffer.bytes(), 0, nullptr,
                                       nullptr),
        "clEnqueueFillBuffer");
}

void* Queue::map(const Buffer& buffer) {
  cl_int status = CL_SUCCESS;
  void* mapped = api(get()).clEnqueueMapBuffer(get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                               buffer.bytes(), 0, nullptr, nullptr, &status);
  check(status, "clEnqueueMapBuffer");
  return mapped;
}

void Queue::unmap(const Buffer& buffer, void* mapped) noexcept {
  api(get()).clEnqueueUnmapMemObject(get(), buffer.get(), mapped, 0, nullptr, nullptr);
  finish();
}

void Queue::flush() { check(api(get()).clFlush(get()), "clFlush"); }

void Queue::finish() noexcept { api(get()).clFinish(get()); }

}  // namespace mfaktd::opencl
