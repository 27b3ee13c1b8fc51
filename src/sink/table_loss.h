#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "config/section.h"
#include "rowtap/change.h"
#include "rowtap/filter.h"

// For sinks that mirror rows: what takes a table's rows away without logging them, and what a pipe does then.
namespace rowtap {

enum class TableLoss : std::uint8_t { kTruncate, kDrop, kRename, kClear };
enum class LossEffect : std::uint8_t { kDeleteIfOwn, kDelete, kKeep, kStop };
// One for each TableLoss.
using LossEffects = std::array<LossEffect, 4>;

inline constexpr std::array<std::string_view, 4> kLossSettings{"on_truncate", "on_drop", "on_rename", "on_clear"};

inline std::string_view setting_for(TableLoss loss) noexcept { return kLossSettings[static_cast<std::size_t>(loss)]; }
// Those of `effects` stay that the section doesn't set.
LossEffects read_loss_effects(Section& section, LossEffects effects);

std::optional<TableLoss> loss_of(const Change& change);
// Of a rename: gh-ost or pt-online-schema-change is putting a copy of the table in its place.
bool is_cutover(const Change& change);
// Of a rename: the pipe gets no change under the new name.
bool leaves_filter(const Change& change, const TableFilter& filter);
// The server logs none of its rows.
bool loses_partition(const Change& change);

// Throws a Refusal that no dead letter takes, since that would leave all of the table stale.
[[noreturn]] void stop_at_loss(std::string reason);

}  // namespace rowtap
