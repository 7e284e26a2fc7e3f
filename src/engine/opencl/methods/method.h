// A way to search on the device: its kernels, the sizes that it is tuned by, and its sweeps.
#pragma once

#include "engine/opencl/arithmetic/arithmetic.h"
#include "engine/opencl/runtime/compiler.h"
#include "engine/opencl/runtime/sweep.h"
#include "engine/opencl/runtime/table_memory.h"
#include "engine/opencl/shape.h"

namespace mfaktd::opencl {

// One size that the tuner varies.
struct Dimension {
  u32 Shape::*field;
  double ratio;  // between neighbouring values, which differ by at least 1
  u32 least;
  u32 most;
  u32 Shape::*inversely = nullptr;  // a size that changes with it, to keep their product
};

// The parts of the open device that a method uses.
struct Site {
  const cl::Context& context;
  const cl::CommandQueue& idle;  // runs no work
  Compiler& compiler;
  TableMemory& table_memory;
  Shape shape;
  int sieve_threads = 0;  // with none, the device sieves
};

class Method {
 public:
  struct Traits {
    std::string name;
    WorkKind takes = WorkKind::kClasses;
    std::vector<std::string_view> files;  // of its sweep, after the arithmetic's
    u32 Shape::*group;
    u32 Shape::*lanes;             // null for one
    std::vector<Dimension> sizes;  // to tune on its trial work, in this order
    std::optional<Recipe> helper;  // the program of its other kernels
  };

  explicit Method(Traits its_traits) : traits(std::move(its_traits)) {}
  virtual ~Method() = default;

  // The sweep's program, with every squaring in a loop.
  [[nodiscard]] Recipe recipe(const Arithmetic& arithmetic, const Shape& shape) const;
  // The points of the largest patch that it takes. Nothing if it has no work in this shape.
  [[nodiscard]] virtual std::optional<u64> most_points(const Shape& /*shape*/) const { return ~u64{0}; }
  // Typical work in this bit level, which takes about as long as `count` candidates of the classes.
  [[nodiscard]] virtual Batch trial(const Stage& level, const Shape& shape, double count) const = 0;

  // Comes before any sweep, and whenever the shape has changed. The site outlives the method.
  virtual void open(const Site& site) = 0;
  virtual std::unique_ptr<Sweep> sweep(const Batch& batch, const Arithmetic& arithmetic,
                                       std::shared_ptr<SizedKernel> kernel) = 0;

  const Traits traits;

 private:
  [[nodiscard]] virtual std::string options(const Shape& /*shape*/) const { return ""; }
};

using Methods = std::vector<std::unique_ptr<Method>>;

// In the order in which their sizes are tuned.
Methods make_methods();
// Those that have work in this shape.
std::vector<MethodInfo> describe(const Methods& methods, const Shape& shape);

void add_classes(Methods& methods);
void add_tiles(Methods& methods);
void add_stacks(Methods& methods);
void add_orbits(Methods& methods);

}  // namespace mfaktd::opencl
