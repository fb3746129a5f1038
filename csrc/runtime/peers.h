#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/errors.h"

namespace exactgbm {

// The shards that train one model together, each on its own rows.
//
// Every shard runs the same code and meets the others in these calls, in the same order. Decisions
// rest on merged replies only, so all reach the same ones. This base class is a shard on its own.
class Peers {
 public:
  using Reader = std::function<void(std::string_view message)>;

  virtual ~Peers() = default;

  // This shard's number, from 0, and how many there are.
  virtual int own_index() const { return 0; }
  virtual int shards() const { return 1; }
  // Replaces each value by its sum over the shards, with the same bits on all of them.
  virtual void sum(std::span<double> /*values*/) {}
  // Calls `read` with every shard's message, by index.
  virtual void gather(std::string_view message, const Reader& read) { read(message); }

  bool alone() const { return shards() == 1; }
  // Refuses, with a message made of `parts`, unless this is the only shard.
  template <class... Parts>
  void require_alone(const Parts&... parts) const {
    if (!alone()) refuse(parts...);
  }

  // Lists every shard's items in `all`, one shard after another.
  template <class Item>
  void concatenate(const std::vector<Item>& own, std::vector<Item>& all) {
    static_assert(std::is_trivially_copyable_v<Item>);
    size_t filled = 0;
    const std::string_view bytes(reinterpret_cast<const char*>(own.data()),
                                 own.size() * sizeof(Item));
    gather(bytes, [&](std::string_view message) {
      const size_t first = std::exchange(filled, filled + message.size() / sizeof(Item));
      if (all.size() < filled) all.resize(filled);
      message.copy(reinterpret_cast<char*>(all.data() + first), message.size());
    });
    all.resize(filled);
  }

  template <class Item>
  std::vector<Item> concatenate(std::vector<Item> own) {
    if (alone()) return own;
    std::vector<Item> all;
    concatenate(own, all);
    return all;
  }
};

}  // namespace exactgbm
