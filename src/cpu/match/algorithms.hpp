// The three ways to a map of scores. Costs are in vector steps for each window.
#pragma once

#include <span>

#include "cpu/match/patch.hpp"
#include "cpu/match/pattern.hpp"

namespace pixkern::cpu {

double direct_cost(const Matching& job, const Pattern& pattern);
void match_directly(const Matching& job, const Pattern& pattern);

/// Within a patch.
struct Window {
  int x;
  int y;
};

/// Direct sums for windows that lie anywhere.
double window_cost(const Pattern& pattern);
void score_windows(const Pattern& pattern, const Patch<double>& patch,
                   std::span<const Window> windows, int threads);

/// For a job that takes bytes.
double packed_cost(const Matching& job, const Pattern& pattern);
void match_packed(const Matching& job, const Pattern& pattern);

/// It is infinite if the template is too large for a transform.
double fft_cost(const Matching& job, const Pattern& pattern);
void match_by_fft(const Matching& job, const Pattern& pattern);

}  // namespace pixkern::cpu
