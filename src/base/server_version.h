#pragma once

#include <cstdint>
#include <string_view>

namespace rowtap {

enum class Flavor : std::uint8_t { kMySql, kMariaDb };

struct ServerVersion {
  Flavor flavor = Flavor::kMySql;
  // As in versioned comments: 8.4.2 is 80402, 10.11.6 is 101106.
  std::uint32_t number = 0;

  // Reads `8.4.2-log` or `10.11.6-MariaDB-0+deb12u1`; parts that are missing count as zero.
  static ServerVersion parse(std::string_view text) noexcept;

  [[nodiscard]] bool is_mariadb() const noexcept { return flavor == Flavor::kMariaDb; }
  [[nodiscard]] bool is_mysql_from(std::uint32_t version) const noexcept { return !is_mariadb() && number >= version; }
  [[nodiscard]] bool is_mariadb_from(std::uint32_t version) const noexcept { return is_mariadb() && number >= version; }

  bool operator==(const ServerVersion&) const = default;
};

}  // namespace rowtap
