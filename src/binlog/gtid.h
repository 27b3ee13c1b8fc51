#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/server_version.h"

namespace rowtap {

using Uuid = std::array<std::uint8_t, 16>;

// A global transaction id: uuid[:tag]:number on MySQL, domain-server-number on MariaDB.
struct Gtid {
  Flavor flavor = Flavor::kMySql;
  Uuid uuid{};
  std::string tag;
  std::uint32_t domain = 0;
  std::uint32_t server_id = 0;
  std::uint64_t number = 0;

  // Reads what append_to() writes.
  static std::optional<Gtid> parse(std::string_view text);
  void append_to(std::string& out) const;

  bool operator==(const Gtid&) const = default;
};

// Reads MariaDB's `0-1-100,1-2-7`, in which a domain may recur. Nothing if the text is anything else.
std::optional<std::vector<Gtid>> parse_mariadb_gtids(std::string_view text);

// A set of transactions. MySQL lists them as intervals; MariaDB names the last one of each domain, which stands for
// all before it. Sets are only partly ordered: neither of two may contain the other.
class GtidSet {
 public:
  // Reads either flavor's text, with any white space. Nothing if the text is not a set.
  static std::optional<GtidSet> parse(std::string_view text);
  // Reads the body of MySQL's previous-GTIDs event. Throws ErrorKind::kCorrupt.
  static GtidSet decode(Bytes bytes);

  [[nodiscard]] std::string to_string() const;
  // What a dump request carries: MySQL's binary form, or MariaDB's text.
  [[nodiscard]] std::string encode(Flavor flavor) const;

  // On MariaDB `gtid` becomes the last of its domain even if its number is lower, as log order is what counts there.
  void add(const Gtid& gtid);
  void unite(const GtidSet& other);
  // On MariaDB this removes the whole domain.
  void remove(const Gtid& gtid);

  [[nodiscard]] bool contains(const Gtid& gtid) const;
  [[nodiscard]] bool contains(const GtidSet& other) const;
  [[nodiscard]] bool empty() const noexcept { return intervals_.empty() && domains_.empty(); }
  // Whether some origin's transactions begin with a number above 1.
  [[nodiscard]] bool lacks_a_beginning() const noexcept;
  // Nothing for the empty set.
  [[nodiscard]] std::optional<Flavor> flavor() const noexcept;
  // MariaDB's last transaction of each domain.
  [[nodiscard]] const std::map<std::uint32_t, Gtid>& domains() const noexcept { return domains_; }

  bool operator==(const GtidSet&) const = default;

 private:
  struct Origin {
    Uuid uuid{};
    std::string tag;
    auto operator<=>(const Origin&) const = default;
  };
  struct Interval {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    bool operator==(const Interval&) const = default;
  };
  // Sorted, never empty, and with a gap between neighbours.
  using Intervals = std::vector<Interval>;

  static void insert(Intervals& intervals, Interval added);
  [[nodiscard]] bool covers(const Origin& origin, Interval wanted) const;
  bool add_mysql_text(std::string_view text);

  std::map<Origin, Intervals> intervals_;
  std::map<std::uint32_t, Gtid> domains_;
};

// Whether MySQL allows `tag`, in lower case, as a GTID's tag.
bool is_gtid_tag(std::string_view tag) noexcept;

}  // namespace rowtap
