/* Classes with virtual functions in device code. */
#include "harness.h"

#pragma omp begin declare target
struct Shape {
  virtual int corners() const = 0;
  virtual ~Shape() = default;
};

struct Triangle : Shape {
  int corners() const override {
    return omp_is_initial_device() ? -1 : 3;
  }
};
#pragma omp end declare target

CASE(an_object_built_on_the_device_outlives_its_kernel) {
  const Triangle on_host;
  CHECK_EQ(on_host.corners(), -1);
  Shape *shape = nullptr;
  int corners = 0;
#pragma omp target map(from : shape)
  shape = new Triangle;
#pragma omp target is_device_ptr(shape) map(from : corners)
  {
    corners = shape->corners();
    delete shape;
  }
  CHECK_EQ(corners, 3);
}
