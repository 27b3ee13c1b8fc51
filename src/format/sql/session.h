#pragma once

#include <string_view>

// The settings that a script's statements are written for.
namespace rowtap::sql {

// Strict, so that a column which no longer fits is an error; but zero and impossible dates can be stored.
inline constexpr std::string_view kSetStrictMode =
    "SET sql_mode = 'STRICT_ALL_TABLES,ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';\n";
// Only this stores an ENUM's invalid value.
inline constexpr std::string_view kSetLaxMode =
    "SET sql_mode = 'ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';\n";

inline constexpr std::string_view kSkipForeignKeys = "SET foreign_key_checks = 0;\n";
inline constexpr std::string_view kResumeForeignKeys = "SET foreign_key_checks = @rowtap_foreign;\n";

// Goes before kSetStrictMode.
inline constexpr std::string_view kEnterSession =
    "SET @rowtap_client = @@character_set_client, @rowtap_results = @@character_set_results,\n"
    "  @rowtap_collation = @@collation_connection, @rowtap_mode = @@sql_mode, @rowtap_zone = @@time_zone,\n"
    "  @rowtap_safe = @@sql_safe_updates, @rowtap_unique = @@unique_checks, @rowtap_completion = @@completion_type,\n"
    "  @rowtap_foreign = @@foreign_key_checks;\n"
    "SET NAMES utf8mb4;\n"
    "SET time_zone = '+00:00', sql_safe_updates = 0, unique_checks = 1, completion_type = 0;\n";

// A script may have been pasted into a session that goes on.
inline constexpr std::string_view kLeaveSession =
    "SET character_set_client = @rowtap_client, character_set_results = @rowtap_results,\n"
    "  collation_connection = @rowtap_collation, sql_mode = @rowtap_mode, time_zone = @rowtap_zone,\n"
    "  sql_safe_updates = @rowtap_safe, unique_checks = @rowtap_unique, completion_type = @rowtap_completion;\n";

}  // namespace rowtap::sql
