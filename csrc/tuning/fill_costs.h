// The part of the cost model that shares fills out between threads. Times are counted in adds.
#pragma once

#include <cstddef>

namespace exactgbm {

// Some columns of a histogram, to be filled from some rows.
struct FillSize {
  size_t rows, adds_per_row, pairs;
  bool derives;  // whether the sibling's pairs follow by subtraction
};

// The work of the thread that has least so far.
struct ThreadLoad {
  double level;  // what all threads should reach
  double room;   // what this one lacks of that
};

// How many tasks a loop is cut into. Two threads get only one each.
inline int tasks_for(int threads, int each) { return threads > 2 ? each * threads : threads; }

class FillCosts {
 public:
  // All parts but the first of each fill must fit their pairs into `spare_bytes`.
  FillCosts(size_t threads, size_t spare_bytes, size_t table_rows);

  static size_t thin_adds_per_row(size_t entries_per_row);
  // The time of a fill's columns, and the same with that of reading its rows.
  static double lanes_time(FillSize size);
  double time(FillSize size) const { return lanes_time(size) + rows_time(size); }
  static size_t threads_for(double batch_time, int threads);

  // For a fill with this share of its batch's time: into how many parts its rows may be cut, and
  // into how many slices its lanes are cut before that.
  size_t most_parts(FillSize size, double share) const;
  size_t slices(FillSize size, double share, size_t threads, size_t lanes) const;
  // Whether a thread takes only some of a fill's lanes.
  bool cuts_lanes(FillSize size, ThreadLoad load) const;
  // How much it takes of the time that is `left`, if it takes only some of the rows.
  static double part_time(FillSize size, double left, ThreadLoad load, size_t most_parts);

  static double completion_time(FillSize size, size_t parts);
  static size_t completion_slices(double share, int threads);

 private:
  double rows_time(FillSize size) const;

  size_t threads_, spare_bytes_;
  double per_table_row_, scattered_row_time_;
};

}  // namespace exactgbm
