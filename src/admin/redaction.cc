#include "admin/redaction.h"

#include <algorithm>
#include <array>

// It goes by the wording, as a stopped pipe's message is stored as text, and may be from another node or version.

namespace rowtap {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// Values stand between the first `lead` from `sign` on, and the last `trail`.
struct Quotation {
  std::string_view sign;
  std::string_view lead;
  std::string_view trail;
};
constexpr std::array kSinkQuotations{
    Quotation{"WRONGTYPE: the key ", "key ", " holds "},
    Quotation{": the score of ", "of ", " is not a number"},
    Quotation{"NOPERM: the user may not run ", " on ", "; allow it with"},
    Quotation{" permissions to access the '", "'", "; allow it with"},
};

std::string without_span(std::string_view text, std::size_t begin, std::string_view trail) {
  const std::size_t end = text.rfind(trail);
  return std::string(text.substr(0, begin)).append("…").append(end != kNowhere && end >= begin ? text.substr(end) : "");
}

std::string without_quotation(std::string_view text) {
  // Any later sign may be part of a value.
  const Quotation& first =
      *std::ranges::min_element(kSinkQuotations, {}, [&](const Quotation& known) { return text.find(known.sign); });
  const std::size_t lead = text.find(first.lead, text.find(first.sign));
  return lead == kNowhere ? std::string(text) : without_span(text, lead + first.lead.size(), first.trail);
}

// Where RefusedChange::description goes on behind the key; nowhere if that is in doubt.
std::size_t place_in(std::string_view refusal) {
  constexpr std::string_view kInLog = ", seq ";
  constexpr std::string_view kInSnapshot = " in a snapshot: ";
  const std::size_t in_log = refusal.find(kInLog);
  const std::size_t in_snapshot = refusal.find(kInSnapshot);
  if (in_log != refusal.rfind(kInLog) || in_snapshot != refusal.rfind(kInSnapshot)) return kNowhere;
  if (in_log == kNowhere) return in_snapshot;
  return in_snapshot == kNowhere ? refusal.rfind(" in ", in_log) : kNowhere;
}

// `refusal` is `the insert of shop.users (id = 7) in TX, seq 0, at FILE:OFFSET: REASON. Mend that and run …`.
std::string without_key(std::string_view refusal) {
  const std::size_t key = refusal.find(" (");
  const std::size_t place = place_in(refusal);
  if (place == kNowhere) {
    const std::size_t name_end = std::min({key, refusal.find(" in "), refusal.size()});
    return without_span(refusal, name_end, ". Mend that and run ");
  }
  const std::size_t reason = std::min(refusal.find(": ", place), refusal.size());
  return std::string(refusal.substr(0, std::min(key, place)))
      .append(key < place ? " (…)" : "")
      .append(refusal.substr(place, reason - place))
      .append(without_quotation(refusal.substr(reason)));
}

}  // namespace

std::string without_row_values(std::string_view message) {
  constexpr std::string_view kRefuses = " refuses the ";
  const std::size_t at = message.find(kRefuses);
  if (at == kNowhere) return without_quotation(message);
  const std::string_view sink = message.substr(0, at);
  // The words stand inside a quoted value.
  if (without_quotation(sink) != sink) return without_quotation(message);
  // As in `librdkafka refuses the properties`, which is about no change.
  const std::size_t operation_end = message.find(' ', at + kRefuses.size());
  if (operation_end == kNowhere || !message.substr(operation_end).starts_with(" of "))
    return without_quotation(message);
  return std::string(sink) + without_key(message.substr(at));
}

}  // namespace rowtap
