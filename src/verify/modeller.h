#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "pipe/pipe_config.h"
#include "verify/model.h"

namespace rowtap::verify {

// Thrown when the source has changed in a way that rows don't tell, so that the model is of no more use.
struct StartAgain {
  std::string reason;
};

// Takes rows and changes through a pipe's transforms and its sink's rules into the model.
class Modeller {
 public:
  // What it refers to must outlive it.
  Modeller(const PipeConfig& pipe, bool ignores_case, SinkVerifier& sink, Model& model, SinkVerifier::Notify on_skip);

  void add_table(const Table& table) { facts_of(table); }
  // Returns whether the sink may have to follow. With a `tick`, what the change replaces stays allowed until then.
  bool take(const Change& change, std::optional<Tick> tick);

  [[nodiscard]] bool compares_any() const noexcept { return compares_any_; }

 private:
  struct Facts {
    bool is_compared = false;
    // The columns that tell its rows apart, and what tells it from other tables.
    std::vector<std::size_t> identity;
    std::string name;
    // Of the table as the sink gets it, which a Transform may make anew.
    std::uint64_t shown_serial = 0;
  };

  const Facts& facts_of(const Table& table);
  [[nodiscard]] std::pair<std::string, std::string> name_of(std::string_view database, std::string_view table) const;
  void check_statement(const Change& change) const;
  Digest identity_of(const Facts& facts, Row row);
  void replace(const Change& change, Digest old_row, Digest new_row, std::optional<Tick> tick);

  std::shared_ptr<const TransformSettings> settings_;
  bool ignores_case_;
  Transform transform_;
  SinkVerifier* sink_;
  Model* model_;
  SinkVerifier::Notify on_skip_;

  std::unordered_map<std::uint64_t, Facts> facts_;
  std::set<std::pair<std::string, std::string>> names_;
  bool compares_any_ = false;
  std::vector<Value> completed_;
  std::string identity_;
};

}  // namespace rowtap::verify
