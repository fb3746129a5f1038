#include "split/histogram/lane_fill.h"

#include <algorithm>
#include <cstring>

#include "split/histogram/fill_kernels.h"
#include "tuning/cost_model.h"

namespace exactgbm {
namespace {

// A bundle's joint pairs are bins that hold one code each.
Window window_of(const Lane& lane, const Histogram& histogram) {
  const Window* own = &histogram.windows[lane.first];
  if (!lane.is_bundle()) return *own;
  return {own->offset - own->joint_pairs, 0, own->joint_pairs, 0, false, false, 0, 0};
}

bool is_wanted(const Lane& lane, const Histogram& histogram) {
  const auto windows = std::span(histogram.windows).subspan(lane.first, lane.end - lane.first);
  return std::ranges::any_of(windows, &Window::bins);
}

PanelFill describe(const Panel& panel, size_t first_lane, std::span<const Lane> lanes,
                   const Histogram& histogram, GradientPair* pairs) {
  const uint32_t start = window_of(lanes[0], histogram).offset;
  PanelFill fill{};
  fill.codes = panel.codes.data() + (first_lane - panel.first);
  fill.stride = panel.stride;
  fill.lanes = lanes.size();
  fill.pairs = pairs;
  fill.widths = histogram.widths;
  fill.centre = histogram.centre;
  fill.fetches_ahead = CostModel::fetches_ahead(panel.codes.size_bytes());
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    const Window window = window_of(lanes[lane], histogram);
    fill.first[lane] = window.first;
    fill.shift[lane] = window.shift;
    fill.last_bin[lane] = missing_bin(window.bins);
    fill.bin_bits[lane] = window.two_pairs ? 5 : 4;
    fill.offset[lane] = (window.offset - start) * sizeof(GradientPair);
    fill.sign[lane] = window.two_pairs ? sizeof(GradientPair) : 0;
    if (is_wanted(lanes[lane], histogram)) fill.wanted[fill.wanted_lanes++] = lane;
  }
  fill.skips_lanes = CostModel::skips_lanes(fill.wanted_lanes, fill.lanes);
  return fill;
}

// Takes off one digit after another, the highest first, and folds the joint pairs of the rest.
void add_joint_pairs(const Codes& codes, const Lane& lane, const Histogram& histogram,
                     GradientPair* joint) {
  const uint32_t start = window_of(lane, histogram).offset;
  size_t rest = lane.joint_pairs;
  for (size_t column = lane.end; column-- > lane.first;) {
    const CodedColumn& coded = codes.columns[column];
    const Window& window = histogram.windows[column];
    rest /= coded.digits();
    for (uint32_t digit = 0; digit < coded.digits(); ++digit) {
      GradientPair sum = fill_kernels().sum(joint + digit * rest, rest);
      if (digit > 0) fill_kernels().add(joint, joint + digit * rest, rest);
      // The node has no rows outside its window, unless that has no bins.
      const uint32_t bin = digit - window.first;
      const bool present = digit < coded.codes && bin < window.bins;
      joint[window.offset - start + (present ? bin : missing_bin(window.bins))] += sum;
    }
  }
}

}  // namespace

void fill_lanes(const Codes& codes, size_t begin, size_t end, const Histogram& histogram,
                GradientPair* pairs, RowsPart rows, const GradientPair* gradients, double factor) {
  const size_t first = codes.columns[begin].lane;
  const auto lanes = std::span(codes.lanes).subspan(first, codes.columns[end - 1].lane + 1 - first);
  const PanelFill fill = describe(codes.panel_of(begin), first, lanes, histogram, pairs);
  if (fill.wanted_lanes == 0) return;
  const auto pairs_of = [&](const Lane& lane) {
    return pairs + (window_of(lane, histogram).offset - window_of(lanes[0], histogram).offset);
  };
  for (const Lane& lane : lanes) {
    if (!lane.is_bundle() || factor > 0) continue;  // a fresh fill has cleared them
    std::memset(pairs_of(lane), 0, lane.joint_pairs * sizeof(GradientPair));
  }
  rows.for_each_list([&](std::span<const RowIndex> some) {
    fill_kernels().fill_panel(fill, gradients, factor, some.data(), some.size());
  });
  for (const Lane& lane : lanes) {
    if (lane.is_bundle() && is_wanted(lane, histogram))
      add_joint_pairs(codes, lane, histogram, pairs_of(lane));
  }
}

}  // namespace exactgbm
