// Device memory for the tables that change with the number. Its buffers are reused, because NVIDIA's driver
// spins until the device is idle whenever one is freed or first used.
#pragma once

#include <list>
#include <span>

#include "engine/opencl/runtime/bindings.h"

namespace mfaktd::opencl {

class TableMemory {
 public:
  // The buffers of one set of tables. No launch may still use them when it ends.
  class Loan {
   public:
    explicit Loan(TableMemory& memory) : memory_(memory) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { memory_.spare_.splice(memory_.spare_.end(), buffers_); }

    // The buffer may be longer than the contents. It is null if there are none.
    template <class Element>
    cl::Buffer upload(const std::vector<Element>& contents) {
      return upload_bytes(std::as_bytes(std::span(contents)));
    }

   private:
    cl::Buffer upload_bytes(std::span<const std::byte> bytes);

    TableMemory& memory_;
    std::list<cl::Buffer> buffers_;
  };

  // `idle` is a queue that runs no work.
  TableMemory(const cl::Context& context, const cl::CommandQueue& idle) : context_(context), idle_(idle) {}

  void free_spare() { spare_.clear(); }

 private:
  cl::Buffer take(size_t bytes);

  const cl::Context& context_;
  const cl::CommandQueue& idle_;
  std::list<cl::Buffer> spare_;  // the longest unused first
};

}  // namespace mfaktd::opencl
