// Compiles the stage of errors for each instruction set.
#include "cpu/compare.hpp"

#include "cpu/stage_runner.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/compare.cpp"
#include <hwy/foreach_target.h>
// Needs the above.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {
namespace {

template <class Stage>
struct Vectorised : Stage {
  HWY_FLATTEN Errors operator()(const Run& run) const { return Stage::operator()(run); }
};

struct Runner {
  template <class Stage>
  void total(const Shape& shape, const Stage& stage) const {
    StageRunner().total(shape, Vectorised<Stage>{stage});
  }
};

void sum_with_vectors(const Comparison& job, Errors* totals) { sum_errors(Runner(), job, totals); }

}  // namespace
}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixkern::cpu {

HWY_EXPORT(sum_with_vectors);

void compare(const Comparison& job, Errors* totals) {
  HWY_DYNAMIC_DISPATCH(sum_with_vectors)(job, totals);
}

}  // namespace pixkern::cpu
#endif
