#include "tuning/choice.h"

#include <atomic>

namespace exactgbm {
namespace {

enum class Answer : char { kFree, kNo, kYes };

struct Forcing {
  std::atomic<Answer> answer = Answer::kFree;
  std::atomic<size_t> overruled = 0;
};

Forcing& forcing_of(Choice choice) {
  static constinit Forcing all[static_cast<size_t>(Choice::kCount)];
  return all[static_cast<size_t>(choice)];
}

}  // namespace

size_t decide_amount(Choice choice, size_t estimate, size_t least, size_t most) {
  Forcing& forcing = forcing_of(choice);
  const Answer answer = forcing.answer.load(std::memory_order_relaxed);
  if (answer == Answer::kFree) return estimate;
  const size_t amount = answer == Answer::kYes ? most : least;
  forcing.overruled += amount != estimate;
  return amount;
}

bool decide(Choice choice, bool estimate) { return decide_amount(choice, estimate, false, true); }

ForcedChoice::ForcedChoice(Choice choice, bool answer) : choice_(choice) {
  forcing_of(choice).overruled = 0;
  forcing_of(choice).answer = answer ? Answer::kYes : Answer::kNo;
}

ForcedChoice::~ForcedChoice() { forcing_of(choice_).answer = Answer::kFree; }

size_t ForcedChoice::overruled() const { return forcing_of(choice_).overruled; }

}  // namespace exactgbm
