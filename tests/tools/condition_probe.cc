// condition_probe BINLOG... < CONDITIONS
// For each line of its input, prints a line with the first column of the inserted rows that meet that condition, or
// with ! and the reason why it is refused.

#include <iostream>
#include <optional>

#include "condition/condition.h"
#include "rowtap/error.h"
#include "rowtap/stream.h"

namespace {

struct Trial {
  std::string condition;
  std::optional<rowtap::RowTest> test;
  std::string answer;

  void take(const rowtap::Change& change) {
    if (answer.starts_with('!')) return;
    try {
      if (!test) test = rowtap::Condition(condition).bind(*change.table);
      if (test->holds(change.after)) answer += std::to_string(change.after[0].as_signed()) + ' ';
    } catch (const rowtap::Error& error) {
      answer = std::string("!") + error.what();
    }
  }
};

}  // namespace

int main(int count, char** arguments) {
  std::vector<Trial> trials;
  for (std::string line; std::getline(std::cin, line);) trials.push_back({line});
  auto stream = rowtap::ChangeStream::from_files({arguments + 1, arguments + count});
  while (!stream.ended()) {
    for (const rowtap::Change& change : stream.read()) {
      if (change.operation != rowtap::Operation::kInsert) continue;
      for (Trial& trial : trials) trial.take(change);
    }
  }
  for (const Trial& trial : trials) std::cout << trial.answer << '\n';
}
